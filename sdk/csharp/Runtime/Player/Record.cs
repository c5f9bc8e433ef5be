using System;
using System.Text;

namespace Throng
{
    enum PacketKind { Hello = 1, Attached, Stream, Loose, Deltas, Pong, Inputs = 8, Commands, Applied = 9, States = 128 }

    enum Purpose { Join, Resume, Redirect, Portal }

    enum RequestKind { Ready = 1, Name, Input, Epoch, Resync, Received, Ping, Away = 11 }

    enum RecordKind
    {
        Queued = 1, Welcome, Redirect, Close, Confirm, Settings, Name, Spawn, Enter, Leave, Remove, State, Owner, OwnerState, Call, Reset,
        Portal, PortalCancel, Layout, Control = 22, Away = 24, SealedPortal = 27,
    }

    [FlagsAttribute]
    enum PlayerCapabilities { None = 0, Deltas = 1, NoRedirect = 2, Time = 4, Inputs = 8, Away = 16, Always = Deltas | Time | Inputs | Away }

    /// <summary>A record to the player, as in docs/protocol.md. Its kind says which fields count, and Bytes aliases the packet.</summary>
    sealed class Record
    {
        public const int TicketSize = 16;

        static readonly UTF8Encoding StrictUtf8 = new UTF8Encoding(false, true);

        public RecordKind Kind;
        /// <summary>The first number: a slot, an id, a place, a port, a reason, a count, an epoch, a stream or a time.</summary>
        public uint Number;
        public uint Object, Type, Owner, Age, TimeoutMs, MaxInput, TickUs;
        public Scope Scope;
        /// <summary>Of a Remove, that the object is destroyed; of a Reset, that the cell is lost.</summary>
        public bool Flag;
        public float Radius, Sendrate;
        public ArraySegment<byte> Bytes, Key;
        public string Text;

        /// <summary>Why the last Read failed.</summary>
        public Reason Fault { get; private set; }

        public bool IsOfSlot => Kind >= RecordKind.Spawn && Kind <= RecordKind.OwnerState;

        public bool Read(ref Reader r)
        {
            Fault = Reason.ProtocolError;
            Kind = (RecordKind)r.U8();
            Bytes = default(ArraySegment<byte>);
            if (IsOfSlot) ReadOfSlot(ref r);
            else ReadOfSession(ref r);
            return !r.Failed;
        }

        /// <summary>Reads an entry of a States packet, as a State record of age 0.</summary>
        public bool ReadState(ref Reader r)
        {
            Fault = Reason.ProtocolError;
            Kind = RecordKind.State;
            Age = 0;
            Number = r.Var(Limits.Slots - 1);
            Bytes = ReadBytes(ref r, Limits.State);
            return !r.Failed;
        }

        static byte ReadAtMost(ref Reader r, int most)
        {
            byte value = r.U8();
            r.Require(value <= most);
            return value;
        }

        static float ReadFinite(ref Reader r)
        {
            float value = r.F32();
            r.Require(!float.IsNaN(value) && !float.IsInfinity(value));
            return value;
        }

        void ReadOfSlot(ref Reader r)
        {
            Number = r.Var(Limits.Slots - 1);
            if (Kind == RecordKind.Spawn)
            {
                Object = r.Var();
                Type = r.Var();
                Scope = (Scope)ReadAtMost(ref r, (int)Scope.Global);
            }
            if (Kind == RecordKind.Spawn || Kind == RecordKind.Enter || Kind == RecordKind.Owner) Owner = r.Var();
            if (Kind == RecordKind.State) Age = r.Var();
            if (Kind == RecordKind.Remove) Flag = ReadAtMost(ref r, 1) == 1;
            else if (Kind != RecordKind.Leave && Kind != RecordKind.Owner) Bytes = ReadBytes(ref r, Kind == RecordKind.Spawn ? Limits.Data : Limits.State);
        }

        void ReadOfSession(ref Reader r)
        {
            switch (Kind)
            {
                case RecordKind.Queued:
                case RecordKind.Confirm:
                    Number = r.Var();
                    break;
                case RecordKind.Welcome:
                    Number = r.Var();
                    TimeoutMs = r.Var();
                    MaxInput = r.Var();
                    Bytes = ReadBytes(ref r, Limits.Data);
                    break;
                case RecordKind.Redirect:
                case RecordKind.Portal:
                case RecordKind.SealedPortal:
                    ReadText(ref r, Limits.Text);
                    Number = r.Var(ushort.MaxValue);
                    Bytes = r.Take(TicketSize);
                    if (Kind != RecordKind.SealedPortal) break;
                    Key = r.Bytes();
                    r.Require(Key.Count == X25519.Size);
                    break;
                case RecordKind.Close:
                    Number = r.Var();
                    ReadText(ref r, Limits.Text);
                    break;
                case RecordKind.Settings:
                    Radius = ReadFinite(ref r);
                    Sendrate = ReadFinite(ref r);
                    TickUs = r.Var();
                    break;
                case RecordKind.Name:
                    Number = r.Var(Limits.Names - 1);
                    ReadText(ref r, Limits.Name);
                    r.Require(Text.Length > 0);
                    break;
                case RecordKind.Call:
                    Number = r.Var(Limits.Names - 1);
                    Object = r.Var();
                    Bytes = ReadBytes(ref r, Limits.Payload);
                    break;
                case RecordKind.Reset:
                    Number = ReadAtMost(ref r, Limits.Epochs - 1);
                    Flag = ReadAtMost(ref r, 1) == 1;
                    break;
                case RecordKind.Control:
                    Number = r.U8();
                    Object = r.Var();
                    break;
                case RecordKind.Away:
                    Number = r.Var(Limits.AwayMs);
                    break;
                case RecordKind.Layout:
                    Number = r.Var(Limits.Layouts);
                    r.Require(Number != 0);
                    Type = r.Var();
                    ReadText(ref r, Limits.LayoutText);
                    break;
                default:
                    r.Require(Kind == RecordKind.PortalCancel);
                    break;
            }
        }

        ArraySegment<byte> ReadBytes(ref Reader r, int most)
        {
            uint size = r.Var();
            if (size > most) Fault = Reason.TooLarge;
            r.Require(size <= most);
            return r.Take((int)size);
        }

        void ReadText(ref Reader r, int most)
        {
            ArraySegment<byte> bytes = ReadBytes(ref r, most);
            try
            {
                Text = StrictUtf8.GetString(bytes.Array, bytes.Offset, bytes.Count);
            }
            catch (DecoderFallbackException)
            {
                Text = "";
                r.Require(false);
            }
        }
    }
}
