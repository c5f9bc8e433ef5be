// A game server for a minute: each player gets an avatar, and waving blows up the barrel.
//
//     mono SampleCell.exe [tcp://127.0.0.1:4002]
using System;
using System.Threading;

namespace Throng.Samples
{
    sealed class SampleCell
    {
        const uint Barrel = 1, FirstAvatar = 1000;
        const int TickMs = 50, Ticks = 60 * 1000 / TickMs;

        readonly Cell cell;

        SampleCell(Cell cell)
        {
            this.cell = cell;
            cell.Rpcs.Register(this);
            cell.Spawn(new ObjectSpec { Id = Barrel, Position = new Position(5, 0) });
        }

        static void Main(string[] args)
        {
            string relay = args.Length > 0 ? args[0] : "tcp://127.0.0.1:4002";
            using (var cell = new Cell(relay, Environment.GetEnvironmentVariable("THRONG_CELL_SECRET")))
            {
                var game = new SampleCell(cell);
                for (int i = 0; i < Ticks; i++)
                {
                    CellEvent next;
                    while (cell.Poll(out next)) game.Handle(next);
                    cell.SetState(Barrel, new Position(5, 0), BitConverter.GetBytes(cell.Tick));
                    cell.EndTick();
                    Thread.Sleep(TickMs);
                }
            }
        }

        void Handle(CellEvent e)
        {
            switch (e.Kind)
            {
                case CellEventKind.Attached:
                    Console.WriteLine($"attached to zone {e.Zone}");
                    break;
                case CellEventKind.Detached:
                    Console.WriteLine($"detached: {e.Reason.Name()}: {e.Text}");
                    break;
                case CellEventKind.Join:
                    cell.Accept(e.Player);
                    cell.Spawn(new ObjectSpec { Id = FirstAvatar + e.Player, Scope = Scope.Local, Owner = e.Player });
                    cell.Focus(e.Player, FirstAvatar + e.Player);
                    break;
                case CellEventKind.Leave:
                    cell.Destroy(FirstAvatar + e.Player);
                    break;
            }
        }

        [Rpc("Wave")]
        void Wave(RpcMessage input)
        {
            Console.WriteLine($"player {input.Player} waves");
            cell.Call("+Explode", Barrel);
        }
    }
}
