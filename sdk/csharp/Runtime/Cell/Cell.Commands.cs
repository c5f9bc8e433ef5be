using System;

namespace Throng
{
    public sealed partial class Cell
    {
        /// <summary>
        /// Starts a player's command stream, and names the object that the commands move. From then on the player gets that
        /// object's exact state in every tick, with the last command that it includes. Call it again for another object, or
        /// with 0 for none.
        /// </summary>
        /// <exception cref="NotSupportedException">The relay takes no commands.</exception>
        public void Control(uint player, uint objectId)
        {
            if (link.Lacks(LinkCapabilities.Inputs)) throw new NotSupportedException("this relay takes no commands");
            Writer w = objectId == 0 || Find(objectId, nameof(Control)) != null ? link.ChangeFor(player) : null;
            if (w == null) return;
            w.Control(player, objectId);
            decoder.Commands.Control(player, objectId, Tick);
        }

        /// <summary>
        /// Gives the next command of this tick. Call it after Poll until it returns false, and set the states that the commands
        /// lead to before EndTick. A player that has begun to send has one, perhaps Missing, or two while it makes up for ticks
        /// that had none. Each comes once and in order.
        /// </summary>
        public bool Commands(out PlayerCommand next)
        {
            link.Change(); // the states of a held tick do not include these commands
            return decoder.Commands.Next(Tick, out next);
        }

        /// <summary>
        /// Lets a player be away for up to a day at a time, as when its phone sleeps. It keeps its seat, and its reliable calls are
        /// held. Zero allows none, and a negative time restores the default.
        /// </summary>
        /// <exception cref="NotSupportedException">The relay lets no player be away.</exception>
        public void AllowAway(uint player, TimeSpan allowed)
        {
            CheckAway(allowed);
            link.ChangeFor(player)?.AllowAway(player, allowed);
        }

        /// <summary>AllowAway for all players that have no time of their own. A negative one restores the relay's players.away.</summary>
        public void AllowAwayAll(TimeSpan allowed)
        {
            CheckAway(allowed);
            link.Change().AllowAway(0, allowed);
            mirror.AwayAllowed = allowed;
        }

        void CheckAway(TimeSpan allowed)
        {
            Limits.Require(allowed.TotalMilliseconds <= Limits.AwayMs, "a player may be away for at most 24 h");
            if (link.Lacks(LinkCapabilities.Away)) throw new NotSupportedException("this relay lets no player be away");
        }
    }
}
