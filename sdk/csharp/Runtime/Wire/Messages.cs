using System;

namespace Throng
{
    enum CellMessage
    {
        Hello = 1, Proof, EndTick, Accept, Refuse, Kick, Spawn, State, Destroy, Owner, OwnerState, Name, Call, Unbuffer,
        Focus, Tune, PlayerRoom, ObjectRoom, Member, Share, Hide, Importance, Resync, Subscribe, Send, Format, Transfer, ZoneCall,
        Layout, Size = 31, Range, Attach, Private, NthFocus, Control = 37, Applied, AllowAway = 41,
    }

    enum RelayMessage
    {
        Challenge = 1, Attached, Close, Join, Ready, Leave, Name, Input, Packet, Stats, Enter, Exit, Density, Governor,
        Warning, TransferFailed, ZoneCall, Command, Away = 20, Back,
    }

    [FlagsAttribute]
    enum LinkCapabilities { None = 0, Layouts = 1, Interest = 4, Inputs = 8, Away = 16, Time = 32, All = Layouts | Interest | Inputs | Away | Time }

    enum FocusKind { None, Object, Point }

    /// <summary>Every message from the cell, laid out as in docs/protocol.md.</summary>
    static class Messages
    {
        public const uint Version = 1;
        public const int NonceSize = 16;
        /// <summary>Of the call which says that its object jumped, in the tick that is its payload.</summary>
        public const string TeleportName = "+throng.teleport";

        public static void Hello(this Writer w, LinkCapabilities capabilities, ArraySegment<byte> nonce) =>
            w.Begin(CellMessage.Hello).Rest("THRG").Var(Version).Var((uint)capabilities).Rest(nonce).End();

        public static void Proof(this Writer w, ArraySegment<byte> mac) => w.Begin(CellMessage.Proof).Bytes(mac).End();

        public static void EndTick(this Writer w, uint tick) => w.Begin(CellMessage.EndTick).Var(tick).End();

        public static void Accept(this Writer w, uint player, ArraySegment<byte> data) =>
            w.Begin(CellMessage.Accept).Var(player).Rest(data).End();

        public static void Refuse(this Writer w, uint player, uint code, string text) =>
            w.Begin(CellMessage.Refuse).Var(player).Var(code).Rest(text).End();

        public static void Kick(this Writer w, uint player, uint code, string text) =>
            w.Begin(CellMessage.Kick).Var(player).Var(code).Rest(text).End();

        public static void Spawn(this Writer w, ObjectSpec o) =>
            w.Begin(CellMessage.Spawn).Var(o.Id).Var(o.Type).U8((byte)o.Scope).Var(o.Owner).Var(o.Room).Pos(o.Position)
                .Bytes(o.Data).Bytes(o.LeaveData).Rest(o.State).End();

        public static void State(this Writer w, uint id, Position at, ArraySegment<byte> state) =>
            w.Begin(CellMessage.State).Var(id).Pos(at).Rest(state).End();

        public static void Destroy(this Writer w, uint id) => w.Begin(CellMessage.Destroy).Var(id).End();

        public static void Owner(this Writer w, uint id, uint owner) => w.Begin(CellMessage.Owner).Var(id).Var(owner).End();

        public static void OwnerState(this Writer w, uint id, ArraySegment<byte> state) =>
            w.Begin(CellMessage.OwnerState).Var(id).Rest(state).End();

        public static void Name(this Writer w, uint id, string name) => w.Begin(CellMessage.Name).Var(id).Rest(name).End();

        public static void Call(this Writer w, uint name, Flags flags, uint id, Audience to, ArraySegment<byte> payload) =>
            to.Write(w.Begin(CellMessage.Call).Var(name).U8((byte)flags).Var(id)).Rest(payload).End();

        public static void Unbuffer(this Writer w, uint name, uint id, uint room) =>
            w.Begin(CellMessage.Unbuffer).Var(name).Var(id).Var(room).End();

        public static void Focus(this Writer w, uint player, FocusKind kind, uint id, Position at) =>
            w.Begin(CellMessage.Focus).Var(player).U8((byte)kind).Var(id).Pos(at).End();

        public static void Tune(this Writer w, uint player, Setting setting, float value) =>
            w.Begin(CellMessage.Tune).Var(player).U8((byte)setting).F32(value).End();

        public static void PlayerRoom(this Writer w, uint player, uint room) => w.Begin(CellMessage.PlayerRoom).Var(player).Var(room).End();

        public static void ObjectRoom(this Writer w, uint id, uint room) => w.Begin(CellMessage.ObjectRoom).Var(id).Var(room).End();

        public static void Member(this Writer w, uint player, uint group, bool on) =>
            w.Begin(CellMessage.Member).Var(player).Var(group).Flag(on).End();

        public static void Share(this Writer w, uint id, uint group, bool on) => w.Begin(CellMessage.Share).Var(id).Var(group).Flag(on).End();

        public static void Hide(this Writer w, uint id, bool fromGroup, uint from, bool on) =>
            w.Begin(CellMessage.Hide).Var(id).Flag(fromGroup).Var(from).Flag(on).End();

        public static void Importance(this Writer w, uint id, float weight) => w.Begin(CellMessage.Importance).Var(id).F32(weight).End();

        public static void Resync(this Writer w, uint player) => w.Begin(CellMessage.Resync).Var(player).End();

        public static void Subscribe(this Writer w, bool views, uint densityMs) => w.Begin(CellMessage.Subscribe).Flag(views).Var(densityMs).End();

        public static void Send(this Writer w, byte channel, Flags flags, uint id, Audience to, ArraySegment<byte> payload) =>
            to.Write(w.Begin(CellMessage.Send).U8(channel).U8((byte)flags).Var(id)).Rest(payload).End();

        public static void Format(this Writer w, byte channel, bool concatenate, ArraySegment<byte> prefix) =>
            w.Begin(CellMessage.Format).U8(channel).Flag(concatenate).Rest(prefix).End();

        public static void Transfer(this Writer w, uint player, string destination, ArraySegment<byte> data) =>
            w.Begin(CellMessage.Transfer).Var(player).Text(destination).Rest(data).End();

        public static void ZoneCall(this Writer w, string zone, string name, ArraySegment<byte> payload) =>
            w.Begin(CellMessage.ZoneCall).Text(zone).Text(name).Rest(payload).End();

        public static void Layout(this Writer w, uint type, string text) => w.Begin(CellMessage.Layout).Var(type).Rest(text).End();

        public static void Size(this Writer w, uint id, float size) => w.Begin(CellMessage.Size).Var(id).F32(size).End();

        public static void Range(this Writer w, uint id, float distance) => w.Begin(CellMessage.Range).Var(id).F32(distance).End();

        public static void Attach(this Writer w, uint id, uint parent) => w.Begin(CellMessage.Attach).Var(id).Var(parent).End();

        public static void Private(this Writer w, uint id, uint group, bool on) => w.Begin(CellMessage.Private).Var(id).Var(group).Flag(on).End();

        public static void NthFocus(this Writer w, uint player, byte nth, FocusKind kind, uint id, Position at) =>
            w.Begin(CellMessage.NthFocus).Var(player).U8(nth).U8((byte)kind).Var(id).Pos(at).End();

        public static void Control(this Writer w, uint player, uint id) => w.Begin(CellMessage.Control).Var(player).Var(id).End();

        public static void Applied(this Writer w, uint player, uint number, uint depth) => w.Begin(CellMessage.Applied).Var(player).Var(number).Var(depth).End();

        /// <summary>A negative time restores the default.</summary>
        public static void AllowAway(this Writer w, uint player, TimeSpan allowed) =>
            w.Begin(CellMessage.AllowAway).Var(player).Flag(allowed >= TimeSpan.Zero).Var((uint)Math.Max(allowed.TotalMilliseconds, 0)).End();
    }
}
