using System.Linq;
using System.Reflection;

namespace Throng.Tests
{
    static class SizeTests
    {
        // A partial class can grow without any one file showing it. Accessors and lambdas do not count.
        public static void NoClassHasMoreThanSixtyMethods()
        {
            const BindingFlags Own = BindingFlags.DeclaredOnly | BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Instance | BindingFlags.Static;
            var largest = typeof(Client).Assembly.GetTypes()
                .Select(type => new { type.Name, Count = type.GetMethods(Own).Count(method => !method.IsSpecialName && method.Name[0] != '<') })
                .OrderByDescending(type => type.Count).Take(4).ToArray();
            Check.True(largest[0].Count <= 60, $"split by concern: {string.Join(", ", largest.Select(type => $"{type.Name} has {type.Count}"))}");
        }
    }
}
