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

    /// <summary>How a call, an input or a plain packet travels. With none, it is reliable.</summary>
    [Flags]
    public enum Flags
    {
        None = 0,
        Unreliable = 1,
        /// <summary>Calls only: later joiners get it too, until it is replaced or cleared.</summary>
        Buffered = 2,
        /// <summary>Plain packets only.</summary>
        Unsequenced = 4,
        /// <summary>Plain packets only: just for those who have the object in view.</summary>
        InView = 8,
    }
}
