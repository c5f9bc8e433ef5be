using System;
using UnityEngine;

namespace Throng
{
    /// <summary>Unity's ground is the XZ plane and Y is up. These map it to Throng's (x, y) and height.</summary>
    public static class VectorExtensions
    {
        public static Position ToPosition(this Vector3 point) => new Position(point.x, point.z, point.y);

        public static Vector3 ToVector3(this Position position) => new Vector3(position.X, position.Height, position.Y);

        public static void SetState(this Cell cell, uint objectId, Vector3 at, ArraySegment<byte> state) =>
            cell.SetState(objectId, at.ToPosition(), state);

        public static void FocusAt(this Cell cell, uint player, Vector3 at) => cell.FocusAt(player, at.ToPosition());

        public static bool InSight(this Client client, Vector3 eye, Vector3 target, float radius, bool wasInSight) =>
            client.InSight(eye.ToPosition(), target.ToPosition(), radius, wasInSight);
    }
}
