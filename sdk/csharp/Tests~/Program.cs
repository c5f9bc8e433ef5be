using System;
using System.Reflection;

namespace Throng.Tests
{
    /// <summary>Throng.Tests.exe VECTORS runs every test. With SECONDS and SEED after that, it only fuzzes.</summary>
    static class Program
    {
        static int Main(string[] args)
        {
            Vector[] vectors = Vector.Load(args[0]);
            if (args.Length > 1)
            {
                Console.WriteLine($"{Fuzz.Run(vectors, int.Parse(args[2]), long.MaxValue, TimeSpan.FromSeconds(int.Parse(args[1])))} inputs, no finding");
                return 0;
            }
            int failures = Run("Vectors", () => VectorTests.Run(vectors)) + Run("Fuzz", () => Fuzz.Run(vectors, 1, 50000, TimeSpan.MaxValue));
            foreach (Type suite in new[] { typeof(CellTests), typeof(RpcTests), typeof(UnityTests) })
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

        public static void Throws<T>(Action action) where T : Exception
        {
            try
            {
                action();
            }
            catch (T)
            {
                return;
            }
            True(false, $"no {typeof(T).Name} was thrown");
        }

        public static string Hex(this ArraySegment<byte> bytes) =>
            bytes.Count == 0 ? "" : BitConverter.ToString(bytes.Array, bytes.Offset, bytes.Count).Replace("-", "").ToLowerInvariant();
    }
}
