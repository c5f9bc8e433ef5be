using System.Collections.Generic;

namespace Throng
{
    /// <summary>
    /// What is too large for one tick goes as several, called parts. They take the numbers just before that of the
    /// tick which completes them. Parts are paced, because a relay may read ticks faster than it applies them, and end
    /// the link when cell.backlog of them wait.
    /// </summary>
    sealed class Parts
    {
        public const int Bytes = 4 << 20, FirstGapMs = 50, LastGapMs = 400;
        const int Items = 16384; // objects and buffered calls

        readonly List<Writer> cut = new List<Writer>();
        int items;

        /// <summary>Starts with the messages in first, and leaves the last part there.</summary>
        public Parts(Writer first)
        {
            Open = first;
        }

        public Writer Open { get; }

        public int Count => cut.Count;

        public void Cut()
        {
            cut.Add(new Writer().Rest(Open.Written));
            Open.Clear();
            items = 0;
        }

        /// <summary>Comes before each object or buffered call of a replay.</summary>
        public Writer StartItem()
        {
            if (Open.Length >= Bytes || items >= Items) Cut();
            items++;
            return Open;
        }

        /// <summary>Ends the parts that have been cut as consecutive ticks, and queues them.</summary>
        public void Send(Connection connection, uint lastTick)
        {
            for (int i = 0; i < cut.Count; i++)
            {
                cut[i].EndTick(unchecked(lastTick - (uint)(cut.Count - 1 - i)));
                connection.AddPart(cut[i]);
            }
        }
    }
}
