using System;

namespace Throng
{
    enum SealKind { Data = 0xF0, Request, Cookie, Reply, Refusal }

    /// <summary>Seals and opens the datagrams of one connection: 0xF0 tunnel:[3] counter:[4] ciphertext tag:[16].</summary>
    sealed class Tunnel
    {
        public const int Overhead = HeaderSize + ChaCha20Poly1305.TagSize;
        const int HeaderSize = 8, Window = 1024;

        readonly ChaCha20Poly1305 sending, receiving;
        readonly byte[] outgoing = new byte[EnetPeer.MaxMtu + Overhead];
        readonly long[] seen = new long[Window]; // each is a counter + 1
        long highest;

        public Tunnel(ArraySegment<byte> id, byte[] sendKey, byte[] receiveKey)
        {
            sending = new ChaCha20Poly1305(sendKey);
            receiving = new ChaCha20Poly1305(receiveKey);
            outgoing[0] = (byte)SealKind.Data;
            id.CopyTo(outgoing, 1);
        }

        public long NextCounter { get; set; }

        /// <summary>Returns a datagram that lasts until the next call, or none once the counters are used up.</summary>
        public ArraySegment<byte> Seal(ArraySegment<byte> plain)
        {
            if (NextCounter > uint.MaxValue) return default(ArraySegment<byte>);
            var datagram = new ArraySegment<byte>(outgoing, 0, plain.Count + Overhead);
            LittleEndian.Put(outgoing, 4, (uint)NextCounter);
            plain.CopyTo(outgoing, HeaderSize);
            sending.Seal((ulong)NextCounter++, datagram.Slice(0, HeaderSize), datagram.Slice(HeaderSize));
            return datagram;
        }

        /// <summary>Replaces a datagram by what it holds. It returns false for one that is forged, repeated or too old.</summary>
        public bool Open(ref ArraySegment<byte> datagram)
        {
            if (datagram.Count < Overhead || LittleEndian.Get(datagram.Array, datagram.Offset) != LittleEndian.Get(outgoing, 0)) return false;
            long counter = LittleEndian.Get(datagram.Array, datagram.Offset + 4);
            if (counter + Window <= highest || seen[counter % Window] == counter + 1) return false;
            if (!receiving.Open((ulong)counter, datagram.Slice(0, HeaderSize), datagram.Slice(HeaderSize))) return false;
            seen[counter % Window] = counter + 1;
            highest = Math.Max(highest, counter);
            datagram = datagram.Slice(HeaderSize, datagram.Count - Overhead);
            return true;
        }
    }
}
