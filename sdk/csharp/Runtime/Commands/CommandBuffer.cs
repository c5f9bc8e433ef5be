using System;

namespace Throng
{
    /// <summary>
    /// The cell's jitter buffer for one player. It gives one command a tick. After an outage it gives two, but only for ticks
    /// that had none, so that no player gets more commands than there have been ticks.
    /// </summary>
    sealed class CommandBuffer
    {
        const int CatchUpDepth = 8; // is past any depth that a pacer aims for

        readonly CommandWindow commands = new CommandWindow();
        uint received;
        int credit; // ticks that had none

        public uint Taken { get; private set; }

        /// <summary>How many waited at the last StartTick.</summary>
        public uint Depth { get; private set; }

        /// <summary>Returns false for a command that is not the next, or is past the window.</summary>
        public bool Add(uint number, uint tick, byte fraction, ArraySegment<byte> payload)
        {
            if (number != received + 1 || number - Taken > CommandWindow.Size) return false;
            commands.Put(received = number, tick, fraction, payload);
            return true;
        }

        /// <summary>Returns how many commands the tick must Take. None is missing before the first has come.</summary>
        public int StartTick(out bool missing)
        {
            Depth = received - Taken;
            missing = Depth == 0 && received != 0;
            if (missing) credit = Math.Min(credit + 1, CommandWindow.Size);
            if (Depth <= CatchUpDepth || credit == 0) return Depth == 0 ? 0 : 1;
            credit--;
            return 2;
        }

        public CommandWindow.Entry Take() => commands.At(++Taken);
    }
}
