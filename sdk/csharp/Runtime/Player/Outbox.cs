using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>A session's records to the relay: the packet being filled, and the Stream packets that are not confirmed.</summary>
    sealed class Outbox
    {
        public const int MaxBacklog = 8 << 20;
        const int PacketSize = 1100; // keeps a packet of small inputs within one datagram of the usual size
        const int MaxUnsent = 64 << 10; // past this, unreliable inputs would be stale when they went

        readonly PacketQueue unconfirmed = new PacketQueue();
        readonly Writer open = new Writer(), inputs = new Writer();
        readonly Dictionary<string, uint> names = new Dictionary<string, uint>();
        PacketKind openKind;
        ILink link;
        bool relayTakesInputs;
        uint inputsSent;

        public int Size => unconfirmed.Size + open.Length;

        public bool HasOpenPacket => open.Length > 0;

        /// <summary>The link on which to send what may be lost, or null if there is none or it is backed up.</summary>
        public ILink LooseLink => link != null && link.Unsent < MaxUnsent ? link : null;

        /// <summary>How many Stream packets the relay is known to have.</summary>
        public uint Confirmed { get; private set; }

        /// <summary>Starts a record with about this many bytes, and returns where to write its fields.</summary>
        public Writer Begin(PacketKind packet, RequestKind kind, int size = 0)
        {
            if (packet != openKind || open.Length + size > PacketSize) ClosePacket();
            if (open.Length == 0) open.U8((byte)packet);
            openKind = packet;
            return open.U8((byte)kind);
        }

        /// <summary>Returns the id of an input's name, and tells the relay of a new one.</summary>
        public uint Intern(string name)
        {
            uint id;
            if (names.TryGetValue(name, out id)) return id;
            Limits.Require(names.Count < Limits.InputNames, "a session has at most 1,024 names; put what varies in the payload");
            id = (uint)names.Count;
            names.Add(name, id);
            Begin(PacketKind.Stream, RequestKind.Name, name.Length).Var(id).Text(name);
            return id;
        }

        public void ClosePacket()
        {
            if (open.Length == 0) return;
            if (openKind == PacketKind.Stream)
            {
                unconfirmed.Push(open.Written);
                link?.Send(Delivery.Reliable, open.Written);
            }
            else if (relayTakesInputs) LooseLink?.Send(Delivery.Unsequenced, AsInputs());
            else LooseLink?.Send(Delivery.Unreliable, open.Written);
            open.Clear();
        }

        /// <summary>Frees the packets before number count. An older count is no news, and one that was never sent gives false.</summary>
        public bool Confirm(uint count)
        {
            if ((int)(count - Confirmed) > unconfirmed.Count) return false;
            for (; (int)(count - Confirmed) > 0; Confirmed++) unconfirmed.Pop();
            return true;
        }

        /// <summary>Sends all that is unconfirmed on a new link, and goes on there. With null, packets wait.</summary>
        public void MoveTo(ILink next, bool takesInputs = false)
        {
            relayTakesInputs = takesInputs;
            link = next;
            for (int cursor = 0; link != null && cursor < unconfirmed.Size;) link.Send(Delivery.Reliable, unconfirmed.Next(ref cursor));
        }

        // An Inputs packet keeps its own order, so it need not wait for a Stream packet that was lost: 8 | sequence:var after:var | records
        ArraySegment<byte> AsInputs()
        {
            inputs.Clear();
            return inputs.U8((byte)PacketKind.Inputs).Var(++inputsSent).Var(Confirmed + (uint)unconfirmed.Count).Rest(open.Written.Slice(1)).Written;
        }
    }
}
