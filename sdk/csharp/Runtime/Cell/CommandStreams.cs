using System;
using System.Collections.Generic;

namespace Throng
{
    /// <summary>What a player does in one tick.</summary>
    public struct PlayerCommand
    {
        public uint Player { get; internal set; }
        /// <summary>As given to Control.</summary>
        public uint Object { get; internal set; }
        /// <summary>The command is late, and comes in a later tick. Leave the object as it is, and the player's prediction stays exact.</summary>
        public bool Missing { get; internal set; }
        /// <summary>From 1. If Missing, that of the one awaited.</summary>
        public uint Number { get; internal set; }
        /// <summary>Valid until the next Poll.</summary>
        public ArraySegment<byte> Payload { get; internal set; }
        /// <summary>The time on the player's screen, as the player claims.</summary>
        public TickTime Seen { get; internal set; }
    }

    /// <summary>The command streams of a link's players.</summary>
    sealed class CommandStreams
    {
        readonly Dictionary<uint, Stream> byPlayer = new Dictionary<uint, Stream>();
        readonly List<Stream> inOrder = new List<Stream>(); // of Control
        uint cursorTick;
        int cursor;

        public void Control(uint player, uint objectId, uint tick)
        {
            Stream s;
            if (!byPlayer.TryGetValue(player, out s)) inOrder.Add(byPlayer[player] = s = new Stream { Player = player, Tick = tick - 1 });
            s.Object = objectId;
        }

        /// <summary>Takes the fields of a Command message. One that is out of turn fails the reader.</summary>
        public void Read(ref Reader r)
        {
            uint player = r.Var(), number = r.Var(), tick = r.Var();
            byte fraction = r.U8();
            Stream s;
            r.Require(!r.Failed && r.Left <= CommandWindow.MaxPayload && byPlayer.TryGetValue(player, out s) && s.Buffer.Add(number, tick, fraction, r.Rest()));
        }

        public void Remove(uint player)
        {
            Stream s;
            if (byPlayer.Remove(player, out s)) s.Left = true;
        }

        public void Clear()
        {
            byPlayer.Clear();
            inOrder.Clear();
            cursor = 0;
        }

        public bool Next(uint tick, out PlayerCommand command)
        {
            if (cursorTick != tick) cursor = 0;
            for (cursorTick = tick; cursor < inOrder.Count; cursor++)
                if (inOrder[cursor].Next(tick, out command)) return true;
            command = default(PlayerCommand);
            return false;
        }

        /// <summary>Follows a tick's states, since the relay pairs each number with the state that it has then.</summary>
        public void WriteApplied(Writer w)
        {
            inOrder.RemoveAll(s => s.Left);
            cursor = 0;
            foreach (Stream s in inOrder) w.Applied(s.Player, s.Buffer.Taken, s.Buffer.Depth);
        }

        sealed class Stream
        {
            public readonly CommandBuffer Buffer = new CommandBuffer();
            public uint Player, Object;
            public uint Tick; // in which due was worked out
            public bool Left;
            int due;

            public bool Next(uint tick, out PlayerCommand c)
            {
                bool missing = false;
                if (Tick != tick) due = Buffer.StartTick(out missing);
                Tick = tick;
                c = new PlayerCommand { Player = Player, Object = Object, Missing = missing, Number = Buffer.Taken + 1, Payload = Array.Empty<byte>() };
                if (Left || due == 0) return missing && !Left;
                due--;
                CommandWindow.Entry taken = Buffer.Take();
                c.Payload = taken.Payload;
                c.Seen = new TickTime(taken.Tick, taken.Fraction / 256.0);
                return true;
            }
        }
    }
}
