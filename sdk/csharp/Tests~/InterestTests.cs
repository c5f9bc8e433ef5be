using System;

namespace Throng.Tests
{
    static class InterestTests
    {
        public static void RidersKeepToTheirLimits()
        {
            using (var cell = new Cell())
            {
                for (uint id = 1; id <= 1030; id++) cell.Spawn(new ObjectSpec { Id = id, Room = id == 1030 ? 5u : 0 });
                Func<uint, uint, string> refusal = (child, parent) => Check.Throws<ArgumentException>(() => cell.Attach(child, parent)).Message;
                for (uint id = 2; id <= 9; id++) cell.Attach(id, id - 1);
                Check.Equal(refusal(10, 9), "a rider has at most 8 parents above it");
                Check.Equal(refusal(1, 10), "a rider has at most 8 parents above it");
                Check.Equal(refusal(1, 5), "object 1 would ride on itself");
                Check.Equal(refusal(1030, 1), "object 1030 is in room 5, and its parent 1 in room 0");
                for (uint id = 10; id <= 1025; id++) cell.Attach(id, 2);
                Check.Equal(refusal(1026, 3), "object 1 would carry more than 1024 riders");
                cell.Attach(1025, 3);
                cell.Destroy(9);
                cell.Attach(1026, 3);
                cell.SetObjectRoom(2, 5);
                cell.Attach(1030, 8);
                Check.Equal(refusal(1, 8), "object 1 is in room 0, and its parent 8 in room 5");
                Check.Throws<ArgumentException>(() => cell.SetSize(1, float.NaN));
                Check.Throws<ArgumentException>(() => cell.SetRange(1, 1000001));
                Check.Throws<ArgumentException>(() => cell.SetFocus(1, 8, 1));
            }
        }

        public static void ANewRelayGetsItAllAndAnOldOneNothingPrivate()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                ObjectSpec rider = new ObjectSpec { Id = 1 }, ship = new ObjectSpec { Id = 2 }, secret = new ObjectSpec { Id = 3 };
                foreach (ObjectSpec spec in new[] { rider, ship, secret }) cell.Spawn(spec);
                cell.Attach(1, 2);
                cell.SetSize(2, 60);
                cell.SetRange(2, 900);
                cell.SetPrivate(3, 4);
                relay.Attach(LinkCapabilities.Interest);
                relay.Send(FakeRelay.Join(7));
                relay.Next(CellEventKind.Join);
                cell.SetFocus(7, 0, 1);
                cell.SetFocusAt(7, 3, new Position(1, 2));
                cell.EndTick();
                relay.ExpectTick(w =>
                {
                    w.Spawn(rider);
                    w.Spawn(ship);
                    w.Size(2, 60);
                    w.Range(2, 900);
                    w.Spawn(secret);
                    w.Private(3, 4, true);
                    w.Attach(1, 2);
                    w.Focus(7, FocusKind.Object, 1, default(Position));
                    w.NthFocus(7, 3, FocusKind.Point, 0, new Position(1, 2));
                    w.EndTick(1);
                });

                relay.HangUp();
                relay.Next(CellEventKind.Detached);
                relay.Next(CellEventKind.Leave);
                relay.Attach();
                relay.Next(CellEventKind.Warning);
                Check.Throws<NotSupportedException>(() => cell.SetPrivate(1, 0));
                Check.Throws<NotSupportedException>(() => cell.SetFocus(7, 1, 1));
                cell.SetObjectRoom(2, 5);
                cell.EndTick();
                relay.ExpectTick(w =>
                {
                    w.Spawn(rider);
                    w.Spawn(ship);
                    w.ObjectRoom(2, 5);
                    w.ObjectRoom(1, 5);
                    w.EndTick(2);
                });
            }
        }
    }
}
