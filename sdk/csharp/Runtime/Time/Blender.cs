using System;

namespace Throng
{
    /// <summary>Blends two states by their layout, into a buffer that lasts until its next use.</summary>
    sealed class Blender
    {
        readonly Writer blended = new Writer();
        readonly double[] quat = new double[4];

        /// <summary>Fills in a sample's State. The layout may be null.</summary>
        public ObjectSample Complete(ObjectSample s, Layout layout)
        {
            s.State = s.Fraction > 1 ? Blend(layout, s.To, s.From, 1 - s.Fraction) : Blend(layout, s.From, s.To, s.Fraction);
            return s;
        }

        /// <summary>A fraction below 0 leads away from to. A state that is too short, like a field that is not finite, stays.</summary>
        public ArraySegment<byte> Blend(Layout layout, ArraySegment<byte> from, ArraySegment<byte> to, double fraction)
        {
            if (layout == null || Math.Abs(fraction) <= 0 || from.Count < layout.Size || to.Count < layout.Size) return from;
            blended.Clear();
            ArraySegment<byte> state = blended.Rest(from).Written;
            for (int i = 0; i < layout.Fields.Count; i++)
            {
                LayoutField f = layout.Fields[i];
                double turn = f.Kind == FieldKind.Degrees ? 360 : f.Kind == FieldKind.Radians ? 2 * Math.PI : 0;
                if (f.Kind == FieldKind.Quat) BlendQuat(state, to, f.Offset, fraction);
                else if (f.Kind >= FieldKind.F32 && f.Kind <= FieldKind.Radians) BlendFloat(state, to, f.Offset, fraction, turn);
            }
            return state;
        }

        static double Get(ArraySegment<byte> state, int at) => new FloatBits { Bits = LittleEndian.Get(state.Array, state.Offset + at) }.Value;

        static void Put(ArraySegment<byte> state, int at, double value) =>
            LittleEndian.Put(state.Array, state.Offset + at, new FloatBits { Value = (float)value }.Bits);

        // An angle, which has a turn, goes the short way and ends from 0 to that.
        static void BlendFloat(ArraySegment<byte> state, ArraySegment<byte> to, int at, double fraction, double turn)
        {
            double way = Get(to, at) - Get(state, at);
            if (turn > 0) way -= turn * Math.Floor(way / turn + 0.5);
            double value = Get(state, at) + way * fraction;
            if (turn > 0) value -= turn * Math.Floor(value / turn);
            if (Math.Abs(value) <= float.MaxValue) Put(state, at, value);
        }

        void BlendQuat(ArraySegment<byte> state, ArraySegment<byte> to, int at, double fraction)
        {
            double dot = 0, squared = 0;
            for (int i = 0; i < quat.Length; i++) dot += Get(state, at + 4 * i) * Get(to, at + 4 * i);
            for (int i = 0; i < quat.Length; i++)
            {
                quat[i] = Get(state, at + 4 * i) * (1 - fraction) + Get(to, at + 4 * i) * (dot < 0 ? -fraction : fraction); // q and -q are one rotation
                squared += quat[i] * quat[i];
            }
            for (int i = 0; i < quat.Length && squared > 0 && squared <= double.MaxValue; i++) Put(state, at + 4 * i, quat[i] / Math.Sqrt(squared));
        }
    }
}
