using System;

namespace Throng
{
    /// <summary>
    /// What happened. Each kind lists the members of the event that it sets, and an event about an object also sets
    /// ObjectId, Type, Scope and Owner.
    /// </summary>
    public enum ClientEventKind
    {
        None,
        /// <summary>Waiting to join: Place, where 1 is next.</summary>
        Queued,
        /// <summary>The cell accepted: Player, Payload.</summary>
        Joined,
        /// <summary>The radius or the sendrate in Client.Status changed.</summary>
        Settings,
        /// <summary>The object exists: Payload is its spawn data.</summary>
        Spawn,
        /// <summary>It is in view: Payload is its state, as of Tick.</summary>
        Enter,
        /// <summary>Payload is a newer state, as of Tick.</summary>
        State,
        /// <summary>It is out of view, and still exists.</summary>
        Leave,
        /// <summary>It no longer exists here, in view or not: Destroyed.</summary>
        Remove,
        /// <summary>It has a new Owner.</summary>
        Owner,
        /// <summary>Payload is state for its owner only.</summary>
        OwnerState,
        /// <summary>Name, Payload, Tick, Reliable, and ObjectId, which may be 0 or unknown.</summary>
        Call,
        /// <summary>Forget every object: for a resync, or just before one of the next two.</summary>
        Reset,
        /// <summary>Joined follows if the next cell accepts the player.</summary>
        CellLost,
        /// <summary>The player has gone through a portal, and Joined follows.</summary>
        Transferred,
        /// <summary>The last event: Reason, Text.</summary>
        Closed,
    }

    public struct ClientEvent
    {
        public ClientEventKind Kind { get; internal set; }
        public uint Tick { get; internal set; }
        public uint ObjectId { get; internal set; }
        public uint Type { get; internal set; }
        public Scope Scope { get; internal set; }
        public uint Owner { get; internal set; }
        public uint Player { get; internal set; }
        public string Name { get; internal set; }
        /// <summary>Valid until the next Poll.</summary>
        public ArraySegment<byte> Payload { get; internal set; }
        public bool Reliable { get; internal set; }
        /// <summary>False if the object only went out of reach.</summary>
        public bool Destroyed { get; internal set; }
        public uint Place { get; internal set; }
        public Reason Reason { get; internal set; }
        public string Text { get; internal set; }
    }

    public struct ClientStatus
    {
        /// <summary>0 while no cell has accepted the player.</summary>
        public uint Player { get; internal set; }
        /// <summary>The estimate of the cell's tick that inputs carry.</summary>
        public uint Tick { get; internal set; }
        /// <summary>Of the area of interest. 0 is no limit.</summary>
        public float Radius { get; internal set; }
        public float Sendrate { get; internal set; }
        public TimeSpan RoundTrip { get; internal set; }
        /// <summary>The bytes of reliable inputs that the relay has not confirmed.</summary>
        public uint Backlog { get; internal set; }
        /// <summary>On a port of the player's own.</summary>
        public bool Redirected { get; internal set; }
        /// <summary>The relay is silent, and the session is being resumed.</summary>
        public bool Interrupted { get; internal set; }
    }

    public sealed class ClientOptions
    {
        /// <summary>A join token from the game's backend.</summary>
        public string Token { get; set; }
        /// <summary>The game's join data, for the cell.</summary>
        public ArraySegment<byte> Data { get; set; }
        /// <summary>How long to wait for a relay's first answer.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(10);
        /// <summary>The most bytes of reliable inputs that may be unconfirmed.</summary>
        public int Backlog { get; set; } = 8 << 20;
        /// <summary>Makes the world wait for Client.Ready after each Joined.</summary>
        public bool HoldReady { get; set; }
    }
}
