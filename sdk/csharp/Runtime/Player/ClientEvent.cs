using System;

namespace Throng
{
    /// <summary>
    /// What happened. Each kind lists the members of the event that it sets, and an event about an object also sets
    /// Object, Index, Type, Scope and Owner.
    /// </summary>
    public enum ClientEventKind
    {
        None,
        /// <summary>Waiting to join: Place, where 1 is next.</summary>
        Queued,
        /// <summary>The cell accepted: Player, Data.</summary>
        Joined,
        /// <summary>The object exists: Data.</summary>
        Spawn,
        /// <summary>It is in view: State, Tick.</summary>
        Enter,
        /// <summary>A newer State, as of Tick.</summary>
        State,
        /// <summary>The State that only its owner gets, as of Tick.</summary>
        OwnerState,
        /// <summary>It is out of view, and still exists.</summary>
        Leave,
        /// <summary>It no longer exists here, in view or not: Destroyed.</summary>
        Remove,
        /// <summary>It has a new Owner.</summary>
        Owner,
        /// <summary>Name, Payload, Tick, and Object, which may be 0 or unknown.</summary>
        Call,
        /// <summary>Forget every object: for a resync, after time away, or just before CellLost or Transferred.</summary>
        Reset,
        /// <summary>Joined follows if the next cell accepts the player.</summary>
        CellLost,
        /// <summary>What applies to the player now: Radius, Sendrate, TickInterval.</summary>
        Settings,
        /// <summary>The player has gone through a portal, and Joined follows.</summary>
        Transferred,
        /// <summary>The last event: Reason, Text, Detail.</summary>
        Closed,
        /// <summary>
        /// With ClientOptions.Redial, the session is lost or an attempt to join again has failed: Reason, Text, Detail. The
        /// first follows a Reset. A game that dialled with a token must answer each with Client.Redial. Joined follows, with
        /// a new id, or in the end Closed.
        /// </summary>
        Redial,
        /// <summary>The cell takes commands, which move Object, or none if that is 0. See Client.Command.</summary>
        Control,
        /// <summary>In each Tick, the exact State of that object, and the last Command that it includes. See Client.Predict.</summary>
        Applied,
    }

    /// <summary>Data, State and Payload are valid until the next Poll.</summary>
    public struct ClientEvent
    {
        public ClientEventKind Kind { get; internal set; }
        public uint Tick { get; internal set; }
        public uint Object { get; internal set; }
        /// <summary>Stands for the object from Spawn to Remove. It is small and reused, to suit a list.</summary>
        public int Index { get; internal set; }
        public uint Type { get; internal set; }
        public Scope Scope { get; internal set; }
        public uint Owner { get; internal set; }
        public uint Player { get; internal set; }
        public string Name { get; internal set; }
        public ArraySegment<byte> Data => BytesIf(Kind == ClientEventKind.Joined || Kind == ClientEventKind.Spawn);
        public ArraySegment<byte> State => BytesIf((Kind >= ClientEventKind.Enter && Kind <= ClientEventKind.OwnerState) || Kind == ClientEventKind.Applied);
        public ArraySegment<byte> Payload => BytesIf(Kind == ClientEventKind.Call);
        /// <summary>False if the object only went out of reach.</summary>
        public bool Destroyed { get; internal set; }
        /// <summary>Counts from 1 with each cell.</summary>
        public uint Command { get; internal set; }
        public int Place { get; internal set; }
        /// <summary>0 is no limit.</summary>
        public float Radius { get; internal set; }
        public float Sendrate { get; internal set; }
        /// <summary>Zero until the relay has measured it.</summary>
        public TimeSpan TickInterval { get; internal set; }
        public Reason Reason { get; internal set; }
        /// <summary>What the cell or the relay said.</summary>
        public string Text { get; internal set; }
        /// <summary>What this library saw, such as a socket's error, for the game's log.</summary>
        public string Detail { get; internal set; }

        internal ArraySegment<byte> Bytes { get; set; }

        ArraySegment<byte> BytesIf(bool held) => held ? Bytes : new ArraySegment<byte>(Array.Empty<byte>());
    }

    public struct ClientStats
    {
        public TimeSpan Rtt { get; internal set; }
        /// <summary>How often the session was resumed, since the last portal.</summary>
        public uint Resumes { get; internal set; }
        /// <summary>The relay is silent, and the session is being resumed.</summary>
        public bool Interrupted { get; internal set; }
        /// <summary>Of UDP payload, since the client was made.</summary>
        public long BytesSent { get; internal set; }
        public long BytesReceived { get; internal set; }
    }

    public sealed class ClientOptions
    {
        /// <summary>A join token from the game's backend.</summary>
        public string Token { get; set; }
        /// <summary>What throng keygen printed. With it, all of the session is sealed, and nothing ever goes in clear.</summary>
        public string RelayKey { get; set; }
        /// <summary>The game's join data, for the cell.</summary>
        public ArraySegment<byte> Data { get; set; }
        /// <summary>How long to wait for a relay's first answer.</summary>
        public TimeSpan Timeout { get; set; } = TimeSpan.FromSeconds(10);
        /// <summary>Makes the world wait for Client.Ready after each Joined.</summary>
        public bool HoldReady { get; set; }
        /// <summary>Keeps the player on the welcome port.</summary>
        public bool NoRedirect { get; set; }
        /// <summary>Keeps the recent states of the objects in view, for Client.Sample.</summary>
        public bool Interpolate { get; set; }
        /// <summary>For how long, at most 250 ms, Sample lets an object go on when its states have run out.</summary>
        public TimeSpan Extrapolate { get; set; }
        /// <summary>Lowers the largest UDP payload, each way, from the relay's players.mtu: 576 to 4096.</summary>
        public int Mtu { get; set; }
        /// <summary>If not zero, for how long to try to join again when the session is lost, as in a relay's restart.</summary>
        public TimeSpan Redial { get; set; }
    }
}
