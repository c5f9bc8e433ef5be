using System;
using System.IO;
using System.Linq;
using System.Reflection;

namespace Throng.Tests
{
    /// <summary>Throng.Tests.exe VECTORS runs every test. With SECONDS and SEED after that, it only fuzzes.</summary>
    static class Program
    {
        static int Main(string[] args)
        {
            Func<string, string[][]> beside = name => Vector.ReadWords(Path.Combine(Path.GetDirectoryName(args[0]), name));
            string[][] layouts = beside("layouts.txt"), deltas = beside("deltas.txt");
            Vector[] vectors = Vector.ReadWords(args[0]).Concat(deltas.Where(words => words[0] == "op")).Select(words => new Vector(words)).ToArray();

            bool onlyFuzz = args.Length > 1;
            Func<long, Fuzzer> fuzzer = inputs =>
                onlyFuzz ? new Fuzzer(int.Parse(args[2]), long.MaxValue, TimeSpan.FromSeconds(int.Parse(args[1]))) : new Fuzzer(1, inputs, TimeSpan.MaxValue);
            int failures = Run("FuzzCell", () => Console.WriteLine($"{Fuzz.Run(vectors, fuzzer(50000))} inputs"))
                + Run("FuzzLayout", () => Console.WriteLine($"{LayoutVectors.Fuzz(layouts, fuzzer(10000))} inputs"));
            if (onlyFuzz) return failures;

            failures += Run("Vectors", () => VectorTests.Run(vectors)) + Run("LayoutVectors", () => LayoutVectors.Run(layouts));
            foreach (Type suite in new[] { typeof(CellTests), typeof(LayoutTests), typeof(RpcTests), typeof(UnityTests) })
                foreach (MethodInfo test in suite.GetMethods(BindingFlags.Public | BindingFlags.Static))
                    failures += Run(test.Name, (Action)Delegate.CreateDelegate(typeof(Action), test));
            return failures;
        }

        static int Run(string name, Action test)
        {
            try
            {
                test();
                Console.WriteLine($"ok   {name}");
                return 0;
            }
            catch (Exception error)
            {
                Console.WriteLine($"FAIL {name}: {error}");
                return 1;
            }
        }
    }

    static class Check
    {
        public static void True(bool holds, string what)
        {
            if (!holds) throw new InvalidOperationException(what);
        }

        public static void Equal<T>(T got, T want, string what = "") => True(Equals(got, want), $"{what}: got {got}, want {want}");

        public static T Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"no {typeof(T).Name} was thrown");
        }

        public static string Hex(this ArraySegment<byte> bytes) =>
            bytes.Count == 0 ? "" : BitConverter.ToString(bytes.Array, bytes.Offset, bytes.Count).Replace("-", "").ToLowerInvariant();
    }
}
