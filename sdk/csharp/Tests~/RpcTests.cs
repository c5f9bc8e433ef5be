using System;

namespace Throng.Tests
{
    static class RpcTests
    {
        class Door
        {
            public string Heard = "";

            [Rpc("Open")]
            void Open() => Heard += "open ";
        }

        sealed class TrappedDoor : Door
        {
            [Rpc("+Explode"), Rpc("Disarm")]
            void Trap(RpcMessage call) => Heard += call.Name + " ";
        }

        sealed class Misdeclared
        {
            [Rpc("Open")]
            int Open(int force) => force;
        }

        public static void AnObjectsHandlerGoesBeforeEveryones()
        {
            var table = new RpcTable();
            var door = new TrappedDoor();
            table.Register(door, 5);
            table.Register("Open", call => door.Heard += "any ");
            foreach (string name in new[] { "Open", "+Explode", "Disarm" }) Check.True(table.Dispatch(5, new RpcMessage { Name = name }), name);
            Check.True(!table.Dispatch(6, new RpcMessage { Name = "Disarm" }), "another object has no handler");
            table.UnregisterAllIds();
            table.Dispatch(5, new RpcMessage { Name = "Open" });
            Check.Equal(door.Heard, "open +Explode Disarm any ");
        }

        public static void AWrongSignatureIsRefused() => Check.Throws<ArgumentException>(() => new RpcTable().Register(new Misdeclared()));
    }
}
