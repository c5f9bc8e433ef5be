using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Throng
{
    enum FieldKind { U8, I8, U16, I16, U32, I32, F32, Stepped, Degrees, Radians, Quat, Bytes }

    sealed class LayoutField
    {
        public string Name;
        public FieldKind Kind;
        public int Offset, Size;

        /// <summary>The number after the slash of an angle, a quaternion or bytes.</summary>
        public int N;

        /// <summary>What one unit of a rounded value is worth. It is 0 for a field that arrives exact.</summary>
        public double Step;
    }

    /// <summary>The fields of a state, as in "x:f32/0.01 yaw:deg/256 hp:u16". See docs/protocol.md.</summary>
    sealed class Layout
    {
        const int MaxFields = 64, MaxName = 32, MaxText = Limits.LayoutText, MaxSize = DeltaCodec.MaxSize, MaxParts = 1 << 24;
        const int MaxDigits = 15; // so that a step's digits fit a double

        static readonly char[] Spaces = { ' ', '\t', '\r', '\n' };
        static readonly string[] PlainKinds = { "u8", "i8", "u16", "i16", "u32", "i32", "f32" };
        static readonly int[] PlainSizes = { 1, 1, 2, 2, 4, 4, 4 };

        readonly List<LayoutField> fields = new List<LayoutField>();

        /// <exception cref="FormatException">Its message names the field and the cure.</exception>
        public Layout(string text)
        {
            if (Encoding.UTF8.GetByteCount(text) > MaxText) throw new FormatException($"the layout is longer than {MaxText} bytes; shorten its names");
            string[] words = text.Split(Spaces, StringSplitOptions.RemoveEmptyEntries);
            if (words.Length == 0) throw new FormatException("the layout has no fields; write them as in x:f32/0.01 hp:u16");
            foreach (string word in words)
            {
                string cure = Add(word);
                if (cure != null) throw new FormatException($"field {fields.Count + 1} ({Printable(word)}): {cure}");
            }
            Text = string.Join(" ", words);
        }

        /// <summary>The fields as they were written, with one space between them.</summary>
        public string Text { get; }

        public IReadOnlyList<LayoutField> Fields => fields;

        /// <summary>The bytes of the fields. A state may have more.</summary>
        public int Size { get; private set; }

        /// <summary>Parses a layout that the game has given.</summary>
        public static Layout OfType(uint objectType, string text)
        {
            try
            {
                return new Layout(text ?? "");
            }
            catch (FormatException error)
            {
                throw new ArgumentException($"layout of type {objectType}: {error.Message}", error);
            }
        }

        // Keeps an error short, and in ASCII.
        static string Printable(string word) =>
            new string(Encoding.UTF8.GetBytes(word).Take(2 * MaxName).Select(b => b >= '!' && b <= '~' ? (char)b : '?').ToArray());

        // This and the Parse methods that return text return the cure, or null if all is well.
        string Add(string word)
        {
            string kind, name = Cut(word, ':', out kind);
            if (fields.Count == MaxFields) return $"a layout has at most {MaxFields} fields; join some as bytes/N, or leave out the last";
            if (name == word) return "write it as name:kind, and put spaces only between fields";
            if (name.Length == 0 || name.Length > MaxName || !name.All(IsOfName))
                return $"give it a name of 1 to {MaxName} letters, digits, dots and underscores";
            if (fields.Any(earlier => earlier.Name == name)) return "an earlier field has this name; choose another";
            var field = new LayoutField { Name = name, Offset = Size };
            string cure = ParseKind(kind, field);
            if (cure != null) return cure;
            if (Size + field.Size > MaxSize) return $"it ends past byte {MaxSize}; split the state among several objects";
            fields.Add(field);
            Size += field.Size;
            return null;
        }

        static string ParseKind(string text, LayoutField f)
        {
            int plain = Array.IndexOf(PlainKinds, text);
            if (plain >= 0) return Become(f, (FieldKind)plain, PlainSizes[plain], 0);
            string number;
            switch (Cut(text, '/', out number))
            {
                case "f32":
                    return ParseStep(number, f);
                case "deg":
                    return ParseCount(number, 2, MaxParts, "the parts of a turn", "deg/256", f) ?? Become(f, FieldKind.Degrees, 4, 360.0 / f.N);
                case "rad":
                    return ParseCount(number, 2, MaxParts, "the parts of a turn", "rad/256", f) ?? Become(f, FieldKind.Radians, 4, 2 * Math.PI / f.N);
                case "quat":
                    return ParseCount(number, 4, 24, "the bits of a component", "quat/10", f) ?? Become(f, FieldKind.Quat, 16, QuatStep(f.N));
                case "bytes":
                    return ParseCount(number, 1, MaxSize, "the number of bytes", "bytes/8", f) ?? Become(f, FieldKind.Bytes, f.N, 0);
                default:
                    return "use one of u8 i8 u16 i16 u32 i32 f32 f32/STEP deg/N rad/N quat/BITS bytes/N";
            }
        }

        static string Become(LayoutField f, FieldKind kind, int size, double step)
        {
            f.Kind = kind;
            f.Size = size;
            f.Step = step;
            return null;
        }

        // It divides two exact numbers, which every language rounds alike, whatever its locale.
        static string ParseStep(string text, LayoutField f)
        {
            string fraction, whole = Cut(text, '.', out fraction);
            long digits = Digits(whole + fraction);
            if (digits == 0) return $"give a step above 0, of at most {MaxDigits} digits and with no exponent, as in f32/0.01";
            return Become(f, FieldKind.Stepped, 4, digits / fraction.Aggregate(1.0, (scale, digit) => 10 * scale));
        }

        static string ParseCount(string text, int least, int most, string what, string example, LayoutField f)
        {
            long n = Digits(text);
            if (n < least || n > most) return $"give {what}, from {least} to {most}, as in {example}";
            f.N = (int)n;
            return null;
        }

        // Returns 0 for anything but 1 to MaxDigits digits.
        static long Digits(string text) => text.Length <= MaxDigits && text.All(IsDigit) ? text.Aggregate(0L, (n, digit) => 10 * n + digit - '0') : 0;

        static double QuatStep(int bits)
        {
            long most = (1L << (bits - 1)) - 1;
            return 1 / Math.Sqrt(2 * most * most);
        }

        // Returns what comes before the first mark, or all.
        static string Cut(string text, char mark, out string after)
        {
            int at = text.IndexOf(mark);
            after = at < 0 ? "" : text.Substring(at + 1);
            return at < 0 ? text : text.Substring(0, at);
        }

        static bool IsDigit(char c) => c >= '0' && c <= '9';

        static bool IsOfName(char c) => (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || IsDigit(c) || c == '_' || c == '.';
    }
}
