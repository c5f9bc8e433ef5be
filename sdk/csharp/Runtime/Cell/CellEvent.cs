using System;
using System.Collections.Generic;
using System.Net;

namespace Throng
{
    /// <summary>What happened. Each kind lists the members of the event that it sets.</summary>
    public enum CellEventKind
    {
        None,
        /// <summary>The link is up, and the world goes out with the next EndTick: Zone, Plain.</summary>
        Attached,
        /// <summary>The link ended or could not be made, and is being tried again: Reason, Text.</summary>
        Detached,
        /// <summary>Answer with Accept or Refuse: Player, Payload (the join data), Address, RoundTrip, Code, Join.</summary>
        Join,
        /// <summary>The world is streaming to Player.</summary>
        Ready,
        /// <summary>Exactly one for each Join: Player, Reason, Code.</summary>
        Leave,
        /// <summary>Player, Name, Tick, Reliable, Payload.</summary>
        Input,
        /// <summary>From a plain player: Player, Channel, Options, Payload.</summary>
        Packet,
        /// <summary>Player, Address, RoundTrip, Loss.</summary>
        Stats,
        /// <summary>ObjectId entered the view of Player. See Subscribe.</summary>
        Enter,
        /// <summary>ObjectId left the view of Player. See Subscribe.</summary>
        Exit,
        /// <summary>Spots. See Subscribe.</summary>
        Density,
        /// <summary>Governor.</summary>
        Governor,
        /// <summary>Something that the cell said was ignored: Text.</summary>
        Warning,
        /// <summary>Player stays: Reason.</summary>
        TransferFailed,
        /// <summary>From another zone's cell: Zone, Name, Payload.</summary>
        ZoneCall,
    }

    public struct CellEvent
    {
        public CellEventKind Kind { get; internal set; }
        public uint Player { get; internal set; }
        public uint ObjectId { get; internal set; }
        public string Name { get; internal set; }
        /// <summary>Aliases the read buffer until the next Poll.</summary>
        public ArraySegment<byte> Payload { get; internal set; }
        /// <summary>The cell's tick when the player acted, by the player's estimate.</summary>
        public uint Tick { get; internal set; }
        public bool Reliable { get; internal set; }
        public Reason Reason { get; internal set; }
        public string Text { get; internal set; }
        /// <summary>ENet's connect data in Join, and a plain player's disconnect code in Leave.</summary>
        public uint Code { get; internal set; }
        public IPEndPoint Address { get; internal set; }
        public TimeSpan RoundTrip { get; internal set; }
        /// <summary>From 0 to 1.</summary>
        public float Loss { get; internal set; }
        public byte Channel { get; internal set; }
        public PacketOptions Options { get; internal set; }
        public string Zone { get; internal set; }
        /// <summary>Whether the relay serves plain players.</summary>
        public bool Plain { get; internal set; }
        public JoinDetails Join { get; internal set; }
        public IReadOnlyList<DenseSpot> Spots { get; internal set; }
        public GovernorLimits Governor { get; internal set; }
    }

    public sealed class JoinDetails
    {
        internal JoinDetails() { }

        /// <summary>The relay kept this player from the cell, or the link, before.</summary>
        public bool Kept { get; internal set; }
        public int Channels { get; internal set; }
        /// <summary>The JSON of the player's token, or empty.</summary>
        public string Claims { get; internal set; }
        /// <summary>What the cell on the other side of a portal gave to Transfer.</summary>
        public ArraySegment<byte> Handover { get; internal set; }
    }

    public sealed class DenseSpot
    {
        internal DenseSpot() { }

        public uint Room { get; internal set; }
        public Position Position { get; internal set; }
        public uint Players { get; internal set; }
        public uint Objects { get; internal set; }
    }

    /// <summary>What the governor allows now. Level 0 is no restraint.</summary>
    public sealed class GovernorLimits
    {
        internal GovernorLimits() { }

        public uint Level { get; internal set; }
        public float FarRate { get; internal set; }
        public uint MaxVisible { get; internal set; }
        public float Radius { get; internal set; }
    }

    /// <summary>How a plain player's packet travels.</summary>
    [Flags]
    public enum PacketOptions
    {
        None = 0,
        Unreliable = 1,
        Unsequenced = 4,
        /// <summary>Only to those who have the object in view.</summary>
        InView = 8,
    }
}
