using System;
using System.Diagnostics;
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
            string[][] layouts = beside("layouts.txt"), deltas = beside("deltas.txt"), seal = beside("seal.txt");
            Vector[] vectors = Vector.ReadWords(args[0]).Concat(beside("sealed-portal.txt")).Concat(beside("interest.txt")).Concat(beside("time.txt"))
                .Concat(beside("inputs.txt"))
                .Concat(deltas.Where(words => words[0] == "op" || words[0] == "record" || words[0] == "bad")).Select(words => new Vector(words)).ToArray();

            bool onlyFuzz = args.Length > 1;
            Func<string, long, Func<Fuzzer, long>, int> fuzz = (name, inputs, target) => Run(name, () => Console.WriteLine("{0} inputs", target(
                onlyFuzz ? new Fuzzer(int.Parse(args[2]), long.MaxValue, TimeSpan.FromSeconds(int.Parse(args[1]))) : new Fuzzer(1, inputs, TimeSpan.MaxValue))));
            int failures = fuzz("FuzzCell", 50000, f => Fuzz.Run(vectors, f)) + fuzz("FuzzLayout", 10000, f => LayoutVectors.Fuzz(layouts, f))
                + fuzz("FuzzDeltas", 3000, f => DeltaVectors.Fuzz(deltas, f)) + fuzz("FuzzPlayer", 5000, f => PlayerVectors.Fuzz(vectors, f))
                + fuzz("FuzzEnet", 5000, EnetTests.Fuzz) + fuzz("FuzzTunnel", 3000, f => SealVectors.Fuzz(seal, f));
            if (onlyFuzz) return failures;

            failures += Run("Vectors", () => VectorTests.Run(vectors)) + Run("LayoutVectors", () => LayoutVectors.Run(layouts))
                + Run("DeltaVectors", () => DeltaVectors.Run(deltas)) + Run("PlayerVectors", () => PlayerVectors.Run(vectors))
                + Run("SealVectors", () => SealVectors.Run(seal)) + Run("TimelineVectors", () => TimelineVectors.Run(beside("timeline.txt")))
                + Run("CommandVectors", () => CommandTests.Run(beside("commands.txt")));
            foreach (var steps in PlayerCases.Read(Path.Combine(Path.GetDirectoryName(args[0]), "player.txt")))
                failures += Run(steps.Key, () => new PlayerCases().Run(steps.Value));
            Type[] suites =
            {
                typeof(CellTests), typeof(LayoutTests), typeof(RpcTests), typeof(UnityTests), typeof(PlayerTests), typeof(EnetTests), typeof(AddressTests),
                typeof(CryptoTests), typeof(InterestTests), typeof(TimeTests), typeof(CommandTests), typeof(SizeTests),
            };
            foreach (Type suite in suites)
                foreach (MethodInfo test in suite.GetMethods(BindingFlags.Public | BindingFlags.Static).Where(method => method.GetParameters().Length == 0))
                    failures += Run(test.Name, (Action)Delegate.CreateDelegate(typeof(Action), test));
            return failures;
        }

        static int Run(string name, Action test)
        {
            try
            {
                var clock = Stopwatch.StartNew();
                test();
                Console.WriteLine($"ok   {name} {clock.ElapsedMilliseconds} ms");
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

        // BitConverter's way, with Replace and ToLower, takes seconds for a backlog's megabytes.
        public static string Hex(this ArraySegment<byte> bytes)
        {
            var digits = new char[2 * bytes.Count];
            for (int i = 0; i < digits.Length; i++) digits[i] = "0123456789abcdef"[bytes.Array[bytes.Offset + i / 2] >> (i % 2 == 0 ? 4 : 0) & 15];
            return new string(digits);
        }
    }
}
