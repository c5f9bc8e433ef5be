using System;
using System.Text;

namespace Throng
{
    /// <summary>The limits of the wire protocol, checked before anything is changed or sent.</summary>
    static class Limits
    {
        public const int Payload = 1 << 20, State = 16 << 10, Data = 16 << 10, Token = 4 << 10, Name = 128, Text = 1 << 10;
        public const int Names = 16384, InputNames = 1024, Objects = 1 << 20, List = 65536, Groups = 64, Prefix = 64;
        public const int BufferedOnObject = 256, BufferedOnNone = 16384, Message = 2 << 20, DenseSpots = 16, Layouts = 1024;
        public const int Slots = 1 << 21, Epochs = 128, LayoutText = 4 << 10, AwayMs = 24 * 60 * 60 * 1000;
        public const float Coordinate = 1e7f, Reach = 1e6f;

        public static void Require(bool holds, string rule)
        {
            if (!holds) throw new ArgumentException(rule);
        }

        public static void CheckSize(int size, int most, string what)
        {
            if (size > most) throw new ArgumentException($"{what} is {size} bytes, and the most is {most}");
        }

        public static void CheckText(string text, int most, string what) => CheckSize(Encoding.UTF8.GetByteCount(text ?? ""), most, what);

        public static void CheckName(string name)
        {
            Require(!string.IsNullOrEmpty(name), "a name cannot be empty");
            CheckText(name, Name, "the name");
        }

        public static void CheckPosition(Position at) => Require(at.IsValid, "each coordinate must be finite and within 10,000,000 of 0");
    }
}
