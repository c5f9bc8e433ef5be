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
        /// <summary>Answer with Accept or Refuse: Player, Kept, Address, Rtt, Code, Channels, Data, Claims, Handover.</summary>
        Join,
        /// <summary>The world is streaming to Player.</summary>
        Ready,
        /// <summary>Exactly one for each Join: Player, Reason, Code.</summary>
        Leave,
        /// <summary>Player, Name, Tick, Flags, Payload.</summary>
        Input,
        /// <summary>From a plain player: Player, Channel, Flags, Payload.</summary>
        Packet,
        /// <summary>Player, Address, Rtt, Loss.</summary>
        Stats,
        /// <summary>Object entered the view of Player. See Subscribe.</summary>
        Enter,
        /// <summary>Object left the view of Player. See Subscribe.</summary>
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
        /// <summary>Player has gone away, and keeps its seat. See AllowAway.</summary>
        Away,
        /// <summary>Player is back, and is being sent the world again.</summary>
        Back,
    }

    public struct CellEvent
    {
        public CellEventKind Kind { get; internal set; }
        public uint Player { get; internal set; }
        public uint Object { get; internal set; }
        public string Name { get; internal set; }
        /// <summary>Aliases the read buffer until the next Poll.</summary>
        public ArraySegment<byte> Payload { get; internal set; }
        /// <summary>The cell's tick when the player acted, by the player's estimate.</summary>
        public uint Tick { get; internal set; }
        public Reason Reason { get; internal set; }
        public string Text { get; internal set; }
        /// <summary>ENet's connect data in Join, and a plain player's disconnect code in Leave.</summary>
        public uint Code { get; internal set; }
        public IPEndPoint Address { get; internal set; }
        public TimeSpan Rtt { get; internal set; }
        /// <summary>From 0 to 1.</summary>
        public float Loss { get; internal set; }
        public byte Channel { get; internal set; }
        public Flags Flags { get; internal set; }
        public string Zone { get; internal set; }
        /// <summary>Whether the relay serves plain players.</summary>
        public bool Plain { get; internal set; }
        public IReadOnlyList<Spot> Spots { get; internal set; }
        public Governor Governor { get; internal set; }
        /// <summary>The relay kept this player from the cell, or the link, before.</summary>
        public bool Kept { get; internal set; }
        public int Channels { get; internal set; }
        /// <summary>The join data. It aliases the read buffer until the next Poll.</summary>
        public ArraySegment<byte> Data { get; internal set; }
        /// <summary>The JSON of the player's token, or empty.</summary>
        public string Claims { get; internal set; }
        /// <summary>What the cell on the other side of a portal gave to Transfer.</summary>
        public ArraySegment<byte> Handover { get; internal set; }
    }

    /// <summary>A crowded square, one radius wide. X and Y are the mean of its players' foci.</summary>
    public sealed class Spot
    {
        internal Spot() { }

        public uint Room { get; internal set; }
        public float X { get; internal set; }
        public float Y { get; internal set; }
        public uint Players { get; internal set; }
        public uint Objects { get; internal set; }
    }

    /// <summary>What the governor allows now. Level 0 is no restraint.</summary>
    public sealed class Governor
    {
        internal Governor() { }

        public uint Level { get; internal set; }
        public float FarRate { get; internal set; }
        public uint MaxVisible { get; internal set; }
        public float Radius { get; internal set; }
    }
}
