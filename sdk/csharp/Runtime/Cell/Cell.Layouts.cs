namespace Throng
{
    public sealed partial class Cell
    {
        /// <summary>
        /// Says what the states of one type hold, so that the relay can send them in far fewer bytes, as in
        /// SetLayout(1, "x:f32/0.01 y:f32/0.01 yaw:deg/256 hp:u16 anim:u8"). Call it before the type's first Spawn.
        /// </summary>
        /// <remarks>
        /// The fields are in memory order, little-endian and with no padding. u8 i8 u16 i16 u32 i32 f32 and bytes/N arrive
        /// exact, as do any bytes after the last field; f32/STEP, deg/N, rad/N and quat/BITS arrive rounded. A state that
        /// does not fit arrives exact, as do a player's own objects, and all states through a relay that knows no layouts.
        /// A type keeps its layout, and each new relay gets it. A cell has at most 1,024 layouts, each of at most 64 fields
        /// and 1,024 bytes.
        /// </remarks>
        /// <exception cref="System.ArgumentException">Its message names the field and the cure.</exception>
        public void SetLayout(uint objectType, string layout)
        {
            link.CheckNotDisposed();
            Layout had, parsed = Layout.OfType(objectType, layout);
            if (mirror.Layouts.TryGetValue(objectType, out had) && had.Text == parsed.Text) return;
            Limits.Require(had == null, $"type {objectType} has another layout; give this one a new type");
            Limits.Require(mirror.Layouts.Count < Limits.Layouts, $"a cell has at most {Limits.Layouts} layouts; let objects that are alike share a type");
            Limits.Require(mirror.CountAlive(objectType) == 0, $"objects of type {objectType} are alive; set its layout before the first Spawn");
            mirror.Layouts.Add(objectType, parsed);
            if ((link.RelayCapabilities & LinkCapabilities.Layouts) != 0) link.Change().Layout(objectType, parsed.Text);
        }
    }
}
