namespace Throng
{
    static class LittleEndian
    {
        public static uint Get(byte[] b, int at) => b[at] | (uint)b[at + 1] << 8 | (uint)b[at + 2] << 16 | (uint)b[at + 3] << 24;

        public static void Put(byte[] b, int at, uint value)
        {
            for (int i = 0; i < 4; i++) b[at + i] = (byte)(value >> 8 * i);
        }
    }

    /// <summary>ENet's byte order.</summary>
    static class BigEndian
    {
        public static ushort Get16(byte[] b, int at) => (ushort)(b[at] << 8 | b[at + 1]);

        public static uint Get32(byte[] b, int at) => (uint)Get16(b, at) << 16 | Get16(b, at + 2);

        public static Writer U16(this Writer w, int value) => w.U8((byte)(value >> 8)).U8((byte)value);

        public static Writer U32(this Writer w, uint value) => w.U16((int)(value >> 16)).U16((ushort)value);
    }
}
