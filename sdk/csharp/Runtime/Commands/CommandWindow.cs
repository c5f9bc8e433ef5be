using System;

namespace Throng
{
    /// <summary>The latest commands of a stream, by number. They are numbered from 1, and none is ever dropped.</summary>
    sealed class CommandWindow
    {
        public const int Size = 64, MaxPayload = 128;

        readonly Entry[] entries = new Entry[Size];

        public void Put(uint number, uint tick, byte fraction, ArraySegment<byte> payload) =>
            entries[number % Size] = new Entry { Tick = tick, Fraction = fraction, Payload = Mirror.Copy(payload, entries[number % Size].Payload) };

        public Entry At(uint number) => entries[number % Size];

        public struct Entry
        {
            public uint Tick;
            public byte Fraction; // in 256ths
            public ArraySegment<byte> Payload;
        }
    }
}
