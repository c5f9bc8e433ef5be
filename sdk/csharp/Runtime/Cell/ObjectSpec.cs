using System;

namespace Throng
{
    /// <summary>An object to spawn. Its bytes are copied.</summary>
    public struct ObjectSpec
    {
        /// <summary>From 1 up. It may be used again as soon as the object is destroyed.</summary>
        public uint Id { get; set; }
        public uint Type { get; set; }
        public Scope Scope { get; set; }
        public uint Owner { get; set; }
        public uint Room { get; set; }
        public Position Position { get; set; }
        /// <summary>What a player needs to create the object.</summary>
        public ArraySegment<byte> Data { get; set; }
        /// <summary>The packet that a plain player gets when the object leaves its view.</summary>
        public ArraySegment<byte> LeaveData { get; set; }
        public ArraySegment<byte> State { get; set; }
    }
}
