using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>Who gets a call or a packet. The default is all in room 0, or in the room of the call's object.</summary>
    public struct Audience
    {
        enum Kind { All, AllBut, Owner, Player, List, Group, EveryRoom }

        readonly Kind kind;
        readonly uint id;
        readonly IReadOnlyList<uint> players;

        Audience(Kind kind, uint room = 0, uint id = 0, IReadOnlyList<uint> players = null)
        {
            this.kind = kind;
            this.id = id;
            this.players = players;
            Room = room;
        }

        internal uint Room { get; }

        internal bool NeedsObject => kind == Kind.Owner;

        public static Audience ToAll(uint room = 0) => new Audience(Kind.All, room);

        public static Audience ToAllBut(uint room, uint player) => new Audience(Kind.AllBut, room, player);

        public static Audience ToOwner() => new Audience(Kind.Owner);

        public static Audience ToPlayer(uint player) => new Audience(Kind.Player, id: player);

        /// <summary>The list is read during the call that it is given to, and not kept.</summary>
        public static Audience ToList(IReadOnlyList<uint> players)
        {
            if (players == null) throw new ArgumentNullException(nameof(players));
            return new Audience(Kind.List, players: players);
        }

        public static Audience ToGroup(uint group) => new Audience(Kind.Group, id: group);

        /// <summary>All in every room.</summary>
        public static Audience ToEveryRoom() => new Audience(Kind.EveryRoom);

        /// <summary>What is left of it once every player has gone, since a new relay gives their ids to others.</summary>
        internal Audience? WithoutPlayers()
        {
            if (kind == Kind.Player || kind == Kind.List) return null;
            return kind == Kind.AllBut ? ToAll(Room) : this;
        }

        internal void Check()
        {
            Limits.Require(players == null || players.Count <= Limits.List, "an audience lists at most 65,536 players");
            Limits.Require(kind != Kind.Group || id != 0, "groups start at 1");
        }

        internal Writer Write(Writer w)
        {
            w.U8((byte)kind);
            if (kind == Kind.All || kind == Kind.AllBut) w.Var(Room);
            if (kind == Kind.AllBut || kind == Kind.Player || kind == Kind.Group) w.Var(id);
            if (kind != Kind.List) return w;
            w.Var((uint)players.Count);
            for (int i = 0; i < players.Count; i++) w.Var(players[i]);
            return w;
        }
    }
}
