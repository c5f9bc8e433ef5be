using System;

namespace Throng.Tests
{
    static class LayoutTests
    {
        public static void BadLayoutsAreRefusedWithTheCure()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                Refused(cell, 1, "x:f32 hp", "layout of type 1: field 2 (hp): write it as name:kind, and put spaces only between fields");
                Refused(cell, 1, null, "layout of type 1: the layout has no fields; write them as in x:f32/0.01 hp:u16");
                for (uint id = 1; id <= 2; id++) cell.Spawn(new ObjectSpec { Id = id, Type = 1 });
                for (uint id = 1; id <= 2; id++)
                {
                    Refused(cell, 1, "hp:u8", "objects of type 1 are alive; set its layout before the first Spawn");
                    cell.Destroy(id);
                }
                for (uint type = 0; type < 1024; type++) cell.SetLayout(type, "hp:u8");
                Refused(cell, 1, "hp:u16", "type 1 has another layout; give this one a new type");
                Refused(cell, 5000, "hp:u8", "a cell has at most 1024 layouts; let objects that are alike share a type");
            }
        }

        public static void LayoutsReachEachRelayThatKnowsThem()
        {
            using (var relay = new FakeRelay())
            {
                Cell cell = relay.Cell;
                var spec = new ObjectSpec { Id = 1, Type = 2 };
                relay.Attach(LinkCapabilities.Layouts);
                cell.SetLayout(2, " a:u8\n\tb:u8 ");
                cell.Spawn(spec);
                cell.SetLayout(2, "a:u8  b:u8");
                ExpectTickAndHangUp(relay, spec, "a:u8 b:u8");

                relay.Attach();
                cell.SetLayout(3, "hp:u16");
                ExpectTickAndHangUp(relay, spec);

                relay.Attach(LinkCapabilities.Layouts);
                ExpectTickAndHangUp(relay, spec, "a:u8 b:u8", "hp:u16");
            }
        }

        // The layouts are those of the object's type and of the next ones.
        static void ExpectTickAndHangUp(FakeRelay relay, ObjectSpec spec, params string[] layouts)
        {
            relay.Cell.EndTick();
            relay.ExpectTick(w =>
            {
                for (uint i = 0; i < layouts.Length; i++) w.Layout(spec.Type + i, layouts[i]);
                w.Spawn(spec);
                w.EndTick(relay.Cell.Tick - 1);
            });
            relay.HangUp();
            relay.Next(CellEventKind.Detached);
        }

        static void Refused(Cell cell, uint type, string layout, string error) =>
            Check.Equal(Check.Throws<ArgumentException>(() => cell.SetLayout(type, layout)).Message, error);
    }
}
