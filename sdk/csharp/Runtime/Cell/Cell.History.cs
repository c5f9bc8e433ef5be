using System;

namespace Throng
{
    public sealed partial class Cell
    {
        History history; // null when it is off

        /// <summary>Keeps each object's positions and states for so many ticks, at most 256, for Rewind. With 0, as at first, it keeps none.</summary>
        /// <remarks>
        /// A player may claim to see the world as it was one round trip and maxDelay ago, and no earlier. Allow for its render
        /// delay: 250 ms suits 30 states a second.
        /// </remarks>
        public void SetHistory(int ticks, TimeSpan maxDelay)
        {
            link.CheckNotDisposed();
            Limits.Require(ticks >= 0 && ticks <= History.MaxTicks, "a history has from 0 to 256 ticks");
            Limits.Require(maxDelay >= TimeSpan.Zero, "the delay cannot be negative");
            if (ticks != (history?.Ticks ?? 0))
            {
                history = ticks == 0 ? null : new History(ticks);
                foreach (MirroredObject o in mirror.Objects.Values)
                {
                    o.Past = null;
                    history?.Add(o, Tick);
                }
            }
            if (history != null) history.MaxDelay = Micros.From(maxDelay);
        }

        /// <summary>
        /// Gives an object as a player saw it, where seen is what that player's Client.Seen gave. The claim is clamped to the
        /// ticks that have ended, to the history, and to the player's round trip plus SetHistory's maxDelay.
        /// </summary>
        /// <returns>False if the object or the player is gone. Whether the object was in the player's view is not judged.</returns>
        public bool Rewind(uint player, TickTime seen, uint objectId, out Position position, out ObjectSample past)
        {
            if (history == null) throw new InvalidOperationException("there is no history; call SetHistory first");
            position = default(Position);
            past = default(ObjectSample);
            MirroredObject o;
            TimeSpan rtt;
            Layout layout;
            if (!mirror.Objects.TryGetValue(objectId, out o) || !decoder.RoundTrips.TryGetValue(player, out rtt)) return false;
            mirror.Layouts.TryGetValue(o.Spec.Type, out layout);
            past = history.Sample(o, history.Clamp(seen, Tick - 1, Micros.From(rtt), link.Now), layout, out position);
            return true;
        }

        /// <summary>Says that the state which an object has at the end of this tick is a jump, so that neither players nor Rewind blend into it.</summary>
        /// <exception cref="NotSupportedException">The relay is too old to tell players.</exception>
        public void Teleport(uint objectId)
        {
            MirroredObject o = Find(objectId, nameof(Teleport));
            if (o == null) return;
            if (IsAttached && !link.RelayIsPlain)
            {
                if (link.Lacks(LinkCapabilities.Time)) throw new NotSupportedException("this relay is too old to tell players of a teleport");
                Call(Messages.TeleportName, objectId, new Writer().Var(Tick).Written);
            }
            o.Past?.Teleport(Tick);
        }
    }
}
