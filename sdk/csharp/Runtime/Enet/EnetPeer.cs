using System;

namespace Throng
{
    /// <summary>
    /// The client's end of an ENet 1.3 connection with one channel. It owns no socket and no clock: Receive takes datagrams
    /// and delivers packets, Send queues packets, and Flush sends datagrams.
    /// </summary>
    sealed class EnetPeer
    {
        public const int MinMtu = 576, MaxMtu = 4096;
        const int AckSize = 8, MaxAcks = 4096, PeerMask = DatagramWriter.NoPeer, AddressMask = 0x3FFF;
        const ushort ConnectSequence = 1, PingSequence = 2, DisconnectSequence = 3;
        const long ConnectInterval = 250 * Micros.Millisecond, PingInterval = 500 * Micros.Millisecond, AckTimeout = 10 * Micros.Second;
        const long StuckAfter = 2 * Micros.Second; // several of the server's ping intervals

        readonly RoundTrip roundTrip = new RoundTrip();
        readonly EnetSender sender;
        readonly EnetReceiver receiver;
        readonly DatagramWriter output;
        readonly Writer acks = new Writer();
        readonly Writer verifyAck = new Writer(); // is repeated until the server shows that it has it
        readonly uint connectId;
        readonly int mtu;
        MtuSearch search;
        int address;
        long controlAt, advancedAt, unansweredSince = -1;
        bool saidDisconnect;

        public EnetPeer(uint connectId, int mtu, int overhead, Action<ArraySegment<byte>> sendDatagram, Action<ArraySegment<byte>> deliverPacket)
        {
            this.connectId = connectId;
            this.mtu = mtu;
            address = (int)(connectId % DatagramWriter.NoPeer);
            sender = new EnetSender(roundTrip);
            receiver = new EnetReceiver(deliverPacket);
            output = new DatagramWriter(sendDatagram, overhead);
        }

        public LinkStage Stage { get; private set; }

        public LinkEnd End { get; private set; }

        /// <summary>Of the server's DISCONNECT.</summary>
        public uint Code { get; private set; }

        public long Rtt => roundTrip.Smoothed;

        public bool IsIdle => sender.Backlog == 0;

        public int Unsent => sender.Unsent;

        /// <summary>The size that the path has been found to carry, if that is less than was agreed, or else 0.</summary>
        public int NarrowedTo => search?.NarrowedTo ?? 0;

        /// <summary>Returns whether the datagram was of this connection, and had a good command.</summary>
        public bool Receive(ArraySegment<byte> datagram, long now)
        {
            if (datagram.Count < DatagramWriter.HeaderSize || datagram.Count > MaxMtu) return false;
            int head = BigEndian.Get16(datagram.Array, datagram.Offset);
            if ((head & DatagramWriter.CompressedFlag) != 0 || (head & (search == null ? PeerMask : AddressMask)) != address) return false;
            bool timed = (head & DatagramWriter.TimedFlag) != 0, heard = false;
            ushort sentTime = BigEndian.Get16(datagram.Array, datagram.Offset + 2);
            ArraySegment<byte> rest = datagram.Slice(timed ? DatagramWriter.HeaderSize : 2);
            Command c;
            while (Stage != LinkStage.Closed && Command.Split(ref rest, out c) && (timed || !c.WantsAck))
            {
                Intake intake = Take(c, sentTime, now);
                if (intake == Intake.TooLarge) Abort(LinkEnd.TooLarge, now);
                if (intake == Intake.TooLarge || intake == Intake.Malformed) break;
                if (intake == Intake.Taken && c.WantsAck && search != null && acks.Length < MaxAcks * AckSize) WriteAck(acks, c, sentTime);
                heard = true;
            }
            return heard;
        }

        /// <summary>Queues a packet, unless the connection is ending.</summary>
        public void Send(Delivery delivery, ArraySegment<byte> packet)
        {
            if (Stage <= LinkStage.Connected) sender.Queue(delivery, packet);
        }

        public void Flush(long now)
        {
            output.Now = now;
            output.Mtu = search?.Size ?? MinMtu;
            if (Stage == LinkStage.Connecting) FlushConnect(now);
            else if (Stage != LinkStage.Closed && (IsStuck(now) || (unansweredSince >= 0 && now - unansweredSince >= AckTimeout))) Close(LinkEnd.Lost);
            else if (Stage != LinkStage.Closed) FlushCommands(now);
            else FlushAcks();
            output.Send();
        }

        /// <summary>Ends the connection once all that is queued has been acknowledged.</summary>
        public void Disconnect()
        {
            if (Stage == LinkStage.Connecting) Close(LinkEnd.Local);
            if (Stage == LinkStage.Connected) Stage = LinkStage.Disconnecting;
        }

        /// <summary>Ends it with one DISCONNECT, which may be lost.</summary>
        public void Abort(LinkEnd end, long now)
        {
            if (Stage == LinkStage.Closed) return;
            output.Now = now;
            if (Stage != LinkStage.Connecting) SendDisconnect();
            Close(end);
        }

        static void WriteAck(Writer w, Command c, ushort sentTime) => Command.Begin(w, CommandKind.Ack, c.Channel, c.Sequence).U16(c.Sequence).U16(sentTime);

        Intake Take(Command c, ushort sentTime, long now)
        {
            if (c.Kind == CommandKind.Verify) return TakeVerify(c, sentTime, now);
            if (c.Kind == CommandKind.Disconnect)
            {
                Code = c.U32(4);
                Close(LinkEnd.Remote);
                return Intake.Taken;
            }
            if (Stage == LinkStage.Connecting) return Intake.NoRoom;
            switch (c.Kind)
            {
                case CommandKind.Connect:
                    return Intake.Malformed;
                case CommandKind.Ack:
                    TakeAck(c, now);
                    return Intake.Taken;
                case CommandKind.Ping:
                case CommandKind.Bandwidth:
                case CommandKind.Throttle:
                    advancedAt = now;
                    return Intake.Taken;
                default:
                    int before = receiver.Advances;
                    Intake intake = receiver.Take(c);
                    if (receiver.Advances != before) advancedAt = now;
                    return intake;
            }
        }

        // id:2 | session to the client:1 | session to the server:1 | mtu:4 | window:4 | channels:4 | bandwidths:8 | throttle:12 | connect id:4
        Intake TakeVerify(Command c, ushort sentTime, long now)
        {
            if (c.U32(40) != connectId || c.U16(4) >= DatagramWriter.NoPeer || c.U32(16) == 0) return Intake.Malformed;
            if (Stage != LinkStage.Connecting) return Intake.Taken;
            Stage = LinkStage.Connected;
            address |= (c.U8(6) & 3) << 12;
            output.Address = c.U16(4) | (c.U8(7) & 3) << 12;
            search = new MtuSearch((int)Math.Max(Math.Min(c.U32(8), mtu), MinMtu), roundTrip);
            WriteAck(verifyAck, c, sentTime);
            controlAt = advancedAt = now;
            return Intake.Taken;
        }

        void TakeAck(Command c, long now)
        {
            ushort sentTime = c.U16(6);
            long sample = (ushort)(DatagramWriter.WireTime(now) - sentTime) * Micros.Millisecond;
            if (sample < AckTimeout) roundTrip.Add(sample);
            unansweredSince = -1;
            verifyAck.Clear();
            if (c.Channel == 0) sender.Acknowledge(c.SubSequence, sentTime);
            else if (c.SubSequence == DisconnectSequence && saidDisconnect) Close(LinkEnd.Local);
            else search.Acknowledge(c.SubSequence, now);
        }

        void FlushConnect(long now)
        {
            const byte AnySession = 0xFF;
            if (now < controlAt) return;
            controlAt = now + ConnectInterval;
            Command.Begin(output.Room(0), CommandKind.Connect, Command.ControlChannel, ConnectSequence)
                .U16(address).U8(AnySession).U8(AnySession).U32((uint)mtu).U32(64 << 10).U32(1).U32(0).U32(0)
                .U32(5000).U32(32).U32(0) // a throttle that never drops
                .U32(connectId).U32(0);
        }

        void FlushCommands(long now)
        {
            bool proven = verifyAck.Length == 0, controlDue = now >= controlAt;
            if (!proven && controlDue) output.Room(AckSize).Rest(verifyAck.Written);
            FlushAcks();
            bool asked = sender.Flush(output);
            if (Stage == LinkStage.Disconnecting && IsIdle && (controlDue || !saidDisconnect))
            {
                SendDisconnect();
                controlAt = now + Math.Min(roundTrip.Timeout, PingInterval);
                asked = true;
            }
            else if (!saidDisconnect)
            {
                if (controlDue && !asked) Command.Begin(output.Room(AckSize), CommandKind.Ping, Command.ControlChannel, PingSequence);
                asked |= controlDue;
                if (proven ? asked : controlDue) controlAt = now + (proven ? PingInterval : ConnectInterval);
                if (proven) search.Flush(output, sender.Resends);
            }
            if (asked && unansweredSince < 0) unansweredSince = now;
        }

        void FlushAcks()
        {
            for (int at = 0; at < acks.Length; at += AckSize) output.Room(AckSize).Rest(acks.Written.Slice(at, AckSize));
            acks.Clear();
        }

        // It goes alone, because libenet loses a reliable packet that shares its datagram.
        void SendDisconnect()
        {
            output.Send();
            Command.Begin(output.Room(0), CommandKind.Disconnect, Command.ControlChannel, DisconnectSequence).U32(0);
            output.Send();
            saidDisconnect = true;
        }

        // A command keeps its size, so one that the path drops, at either end, needs a new connection. A server that has
        // one neither pings nor gets further with its data.
        bool IsStuck(long now) => NarrowedTo != 0 && !saidDisconnect && (sender.Exceeds(output.Capacity) || now - advancedAt >= StuckAfter);

        void Close(LinkEnd end)
        {
            Stage = LinkStage.Closed;
            End = end;
            acks.Clear(); // a disconnecting libenet drops a datagram at any acknowledgement but that of its DISCONNECT
        }
    }
}
