using System;

namespace Throng
{
    /// <summary>A point on the ground plane, and its height above it.</summary>
    public struct Position
    {
        public readonly float X, Y, Height;

        public Position(float x, float y, float height = 0)
        {
            X = x;
            Y = y;
            Height = height;
        }

        /// <summary>Maps a point of a world whose ground is the XZ plane, as Unity's is.</summary>
        public static Position FromYUp(float x, float y, float z) => new Position(x, z, y);

        internal bool IsValid =>
            Math.Abs(X) <= Limits.Coordinate && Math.Abs(Y) <= Limits.Coordinate && Math.Abs(Height) <= Limits.Coordinate;
    }

    /// <summary>Which players an object exists for.</summary>
    public enum Scope
    {
        /// <summary>Spawned for everyone. Its state and "+" calls reach those who have it in view.</summary>
        Known,
        /// <summary>Spawned when it enters a view, and removed when it leaves.</summary>
        Local,
        /// <summary>Always in view.</summary>
        Global,
    }

    /// <summary>How a call or an input travels.</summary>
    public enum Delivery
    {
        Reliable,
        Unreliable,
        /// <summary>Reliable, and also given to later joiners. For calls only.</summary>
        Buffered,
    }
}
