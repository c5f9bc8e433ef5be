using System;

namespace Throng
{
    // While the cell is attached to a relay of the first release, these throw NotSupportedException.
    public sealed partial class Cell
    {
        const int MaxFoci = 8;

        /// <summary>Has distance measured to an edge this far from the object's position: from 0, as at first, to 1,000,000.</summary>
        public void SetSize(uint objectId, float size)
        {
            Limits.Require(size >= 0 && size <= Limits.Reach, "a size must be from 0 to 1,000,000");
            Interest o = FindInterest(objectId, nameof(SetSize));
            if (o == null) return;
            link.Change().Size(objectId, size);
            o.Size = size;
        }

        /// <summary>Has an object seen from this distance, of at most 1,000,000, in place of each player's radius. 0 ends that.</summary>
        public void SetRange(uint objectId, float distance)
        {
            Limits.Require(distance >= 0 && distance <= Limits.Reach, "a range must be from 0 to 1,000,000");
            Interest o = FindInterest(objectId, nameof(SetRange));
            if (o == null) return;
            link.Change().Range(objectId, distance);
            o.Range = distance;
        }

        /// <summary>
        /// Hides an object from all but its owner and the members of one group, which is 0 for none. Call it in the tick of the
        /// Spawn, before any call on the object, and the others never hear of it. A relay that cannot keep an object private is
        /// not sent it when the cell attaches.
        /// </summary>
        public void SetPrivate(uint objectId, uint group, bool on = true)
        {
            Interest o = FindInterest(objectId, nameof(SetPrivate));
            if (o == null) return;
            link.Change().Private(objectId, group, on);
            o.PrivateTo = on ? group : (uint?)null;
        }

        /// <summary>
        /// Makes child a rider, which enters views, leaves them and is updated together with its parent. Parent 0 detaches it, as
        /// does the parent's Destroy. Both must be in one room. A rider has at most 8 parents above it, and an object carries at
        /// most 1,024 riders, theirs included.
        /// </summary>
        public void Attach(uint child, uint parent)
        {
            Interest o = FindInterest(child, nameof(Attach)), to = parent == 0 ? null : FindInterest(parent, nameof(Attach));
            if (o == null || (parent != 0 && to == null)) return;
            if (to != null) o.CheckParent(to);
            link.Change().Attach(child, parent);
            o.SetParent(to);
        }

        /// <summary>Focus for the nth of a player's foci, from 0 to 7. The player sees what is near any of them. Object 0 takes the focus away.</summary>
        public void SetFocus(uint player, int nth, uint objectId)
        {
            CheckFocus(nth);
            if (nth == 0) Focus(player, objectId);
            else if (objectId == 0 || Find(objectId, nameof(SetFocus)) != null)
                link.ChangeFor(player)?.NthFocus(player, (byte)nth, objectId == 0 ? FocusKind.None : FocusKind.Object, objectId, default(Position));
        }

        /// <summary>FocusAt for the nth of a player's foci.</summary>
        public void SetFocusAt(uint player, int nth, Position at)
        {
            CheckFocus(nth);
            Limits.CheckPosition(at);
            if (nth == 0) FocusAt(player, at);
            else link.ChangeFor(player)?.NthFocus(player, (byte)nth, FocusKind.Point, 0, at);
        }

        void CheckFocus(int nth)
        {
            Limits.Require(nth >= 0 && nth < MaxFoci, "a player's foci are numbered from 0 to 7");
            if (nth > 0) RequireInterest();
        }

        void RequireInterest()
        {
            if (link.Lacks(LinkCapabilities.Interest)) throw new NotSupportedException("the relay is too old for sizes, ranges, riders, private objects and several foci");
        }

        Interest FindInterest(uint objectId, string caller)
        {
            RequireInterest();
            MirroredObject o = Find(objectId, caller);
            return o == null ? null : o.Interest ?? (o.Interest = new Interest(o));
        }

        // A parent takes its riders along, which a relay that knows no riders must be told.
        void MoveRiders(Interest parent, uint room)
        {
            foreach (Interest rider in parent.Riders)
            {
                rider.Of.Spec.Room = room;
                if (link.Lacks(LinkCapabilities.Interest)) link.Change().ObjectRoom(rider.Of.Spec.Id, room);
                MoveRiders(rider, room);
            }
        }
    }
}
