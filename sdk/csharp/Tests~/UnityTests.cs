using System.Reflection;
using UnityEngine;

namespace Throng.Tests
{
    static class UnityTests
    {
        const BindingFlags Private = BindingFlags.Instance | BindingFlags.NonPublic;

        public static void TheGroundIsTheXZPlane()
        {
            Check.Equal(new Vector3(1, 2, 3).ToPosition(), new Position(1, 3, 2));
            Check.Equal(new Position(1, 3, 2).ToVector3(), new Vector3(1, 2, 3));
        }

        public static void EachFixedUpdateIsOneTick()
        {
            using (var relay = new FakeRelay())
            {
                var script = new ThrongCell();
                typeof(ThrongCell).GetField("relay", Private).SetValue(script, relay.Url);
                foreach (string call in new[] { "Awake", "Update", "FixedUpdate", "FixedUpdate", "Update", "Update", "OnDestroy" })
                    typeof(ThrongCell).GetMethod(call, Private).Invoke(script, null);
                Check.Equal(script.Cell.Tick, 3u);
            }
        }
    }
}
