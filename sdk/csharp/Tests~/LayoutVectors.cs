using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;

namespace Throng.Tests
{
    /// <summary>Holds the parser to testdata/layouts.txt, and fuzzes it from there.</summary>
    static class LayoutVectors
    {
        public static void Run(string[][] lines)
        {
            Check.Equal(lines.Select(words => words[0]).Distinct().Count(), 2, "families");
            foreach (string[] words in lines)
            {
                string text = Encoding.UTF8.GetString(Vector.Unhex(words[1]));
                string got = words[0] == "good"
                    ? string.Join(" ", new Layout(text).Fields.Select(Describe))
                    : Check.Throws<FormatException>(() => new Layout(text)).Message;
                Check.Equal(got, string.Join(" ", words.Skip(2)), text);
            }
        }

        /// <summary>A layout is refused in ASCII, or is whole, and then its normal form is the same layout.</summary>
        public static long Fuzz(string[][] lines, Fuzzer fuzzer)
        {
            byte[][] corpus = lines.Select(words => Vector.Unhex(words[1])).Where(text => text.Length < 1000).ToArray();
            return fuzzer.Run(() => fuzzer.Mutate(fuzzer.Pick(corpus)), Parses, 100);
        }

        static bool Parses(byte[] text)
        {
            Layout layout;
            try
            {
                layout = new Layout(Encoding.UTF8.GetString(text));
            }
            catch (FormatException error)
            {
                Check.True(error.Message.All(c => c >= ' ' && c <= '~'), "an error is not ASCII");
                return false;
            }
            IEnumerable<string> again = new Layout(layout.Text).Fields.Select(Describe);
            Check.True(again.SequenceEqual(layout.Fields.Select(Describe)), "the normal form is another layout");
            Check.True(layout.Size == layout.Fields.Sum(f => f.Size) && layout.Size <= 1024, "the size is wrong");
            return true;
        }

        static string Describe(LayoutField f) => $"{f.Name},{(int)f.Kind},{f.Offset},{f.Size},{f.N},{BitConverter.DoubleToInt64Bits(f.Step):x16}";
    }
}
