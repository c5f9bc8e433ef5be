using System;

namespace Throng
{
    /// <summary>Applies one command to a state, in place. The cell must do the same.</summary>
    public delegate void MovementRule(ArraySegment<byte> state, ArraySegment<byte> command);

    public sealed partial class Client
    {
        /// <summary>How many commands the state of the latest Applied event does not include.</summary>
        public int UnappliedCount => player.Commander?.Sender.Unapplied ?? 0;

        /// <summary>For how long the player may be away and keep its session, or zero.</summary>
        public TimeSpan AwayAllowed => Micros.ToSpan(player.Session.AwayAllowed);

        /// <summary>
        /// Returns how many commands the game should make now. Call it once a frame. That comes to one for each of the cell's
        /// ticks, just early enough for the path's jitter. It is 0 before Control, and while the cell is 64 commands behind.
        /// </summary>
        public int CommandsDue() => player.CommandsDue(Now);

        /// <summary>
        /// Queues what the player does in one tick, in at most 128 bytes. The cell gets each command once and in order, with the
        /// time that the player saw. It returns false before Control, and while the cell is 64 commands behind.
        /// </summary>
        /// <exception cref="NotSupportedException">The relay takes no commands.</exception>
        public bool Command(ArraySegment<byte> payload) => player.Command(payload);

        /// <summary>Returns one of the unapplied commands, where 0 is the oldest.</summary>
        public ArraySegment<byte> Unapplied(int index)
        {
            if (index < 0 || index >= UnappliedCount) throw new ArgumentOutOfRangeException(nameof(index), "it must be from 0 to below UnappliedCount");
            return player.Commander.Sender.UnappliedAt(index);
        }

        /// <summary>
        /// Gives the state of the player's own object as it will be once the cell has applied every command, or returns false if
        /// there is no such object. It calls move on a copy of the latest Applied
        /// state for each unapplied command. The result is valid until the next Predict.
        /// </summary>
        public bool Predict(MovementRule move, out ArraySegment<byte> state)
        {
            if (move == null) throw new ArgumentNullException(nameof(move));
            bool known = player.Commander != null && player.Commander.HasState;
            state = known ? player.Commander.Predict(move) : default(ArraySegment<byte>);
            return known;
        }

        /// <summary>
        /// Tells the relay at once that the game is going to the background. Nothing more travels until Back, and the game need
        /// not poll. It returns false if the session is ending, or AwayAllowed is zero.
        /// </summary>
        /// <exception cref="NotSupportedException">The relay lets no player be away.</exception>
        public bool Away()
        {
            if (!player.Session.Away(Now)) return false;
            Flush();
            return true;
        }

        /// <summary>Ends Away. Poll then gives Reset, the world as it is now and the reliable calls made meanwhile, or else Closed with Away.</summary>
        public void Back() => player.Session.Back(Now);
    }
}
