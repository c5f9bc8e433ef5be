using System;
using System.Collections.Generic;
using System.Linq;

namespace Throng
{
    /// <summary>What the game has said of one object's size, range, privacy and riders.</summary>
    sealed class Interest
    {
        const int MaxDepth = 8, MaxRiders = 1024;

        public readonly List<Interest> Riders = new List<Interest>();
        public float Size, Range;
        public uint? PrivateTo;

        int load; // its riders, and theirs

        public Interest(MirroredObject of)
        {
            Of = of;
        }

        public MirroredObject Of { get; }

        public Interest Parent { get; private set; }

        public bool IsInUse => PrivateTo != null || Parent != null || Size + Range > 0;

        Interest Root => Parent?.Root ?? this;

        int Height => Riders.Count == 0 ? 0 : 1 + Riders.Max(rider => rider.Height);

        public void CheckParent(Interest parent)
        {
            ObjectSpec own = Of.Spec, other = parent.Of.Spec;
            if (own.Room != other.Room) throw new ArgumentException($"object {own.Id} is in room {own.Room}, and its parent {other.Id} in room {other.Room}");
            int depth = Height;
            for (Interest above = parent; above != null; above = above.Parent, depth++)
                if (above == this) throw new ArgumentException($"object {own.Id} would ride on itself");
            Limits.Require(depth <= MaxDepth, "a rider has at most 8 parents above it");
            Interest root = parent.Root;
            if (Root != root && root.load + 1 + load > MaxRiders) throw new ArgumentException($"object {root.Of.Spec.Id} would carry more than {MaxRiders} riders");
        }

        public void SetParent(Interest parent)
        {
            Parent?.Riders.Remove(this);
            for (Interest above = Parent; above != null; above = above.Parent) above.load -= 1 + load;
            Parent = parent;
            Parent?.Riders.Add(this);
            for (Interest above = Parent; above != null; above = above.Parent) above.load += 1 + load;
        }

        /// <summary>For an object that ends.</summary>
        public void DetachAll()
        {
            SetParent(null);
            foreach (Interest rider in Riders) rider.Parent = null;
        }

        /// <summary>Follows the object's Spawn. Its Attach must wait for all the Spawns.</summary>
        public void Replay(Writer w)
        {
            if (PrivateTo != null) w.Private(Of.Spec.Id, PrivateTo.Value, true);
            if (Size > 0) w.Size(Of.Spec.Id, Size);
            if (Range > 0) w.Range(Of.Spec.Id, Range);
        }
    }
}
