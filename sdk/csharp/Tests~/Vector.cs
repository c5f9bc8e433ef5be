using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text;

namespace Throng.Tests
{
    /// <summary>A line of testdata/vectors.txt. A field that it lacks is zero, or empty.</summary>
    sealed class Vector
    {
        public readonly string Family, Name;
        public readonly byte[] Wire;
        public readonly Dictionary<string, string> Fields;

        public Vector(string[] words)
        {
            Family = words[0];
            Name = words[1];
            Wire = Unhex(words[2]);
            Fields = words.Skip(3).Select(word => word.Split('=')).ToDictionary(pair => pair[0], pair => pair[1]);
        }

        public static string[][] ReadWords(string path) =>
            File.ReadLines(path).Where(line => line.Length > 0 && line[0] != '#').Select(line => line.Split(' ')).ToArray();

        /// <summary>Groups the lines from each "start" to the next.</summary>
        public static List<string[][]> Cases(string[][] lines) => lines.Select((words, at) => at).Where(at => lines[at][0] == "start")
            .Select(at => lines.Skip(at).TakeWhile((words, i) => i == 0 || words[0] != "start").ToArray()).ToList();

        public string this[string key] => Fields.ContainsKey(key) ? Fields[key] : "";

        public uint Number(string key) => uint.Parse("0" + this[key]);

        public bool Flag(string key) => Number(key) != 0;

        public float Real(string key) => float.Parse(this[key], CultureInfo.InvariantCulture);

        public byte[] Bytes(string key) => Unhex(this[key]);

        public string Text(string key) => Encoding.UTF8.GetString(Bytes(key));

        public Position At => new Position(Real("x"), Real("y"), Real("height"));

        public static byte[] Unhex(string hex) => Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray();
    }
}
