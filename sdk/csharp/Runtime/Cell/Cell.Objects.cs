using System;

namespace Throng
{
    public sealed partial class Cell
    {
        public void Spawn(ObjectSpec spec)
        {
            Limits.Require(spec.Id != 0, "object ids start at 1");
            Limits.Require(spec.Scope >= Scope.Known && spec.Scope <= Scope.Global, "the scope must be Known, Local or Global");
            Limits.CheckPosition(spec.Position);
            Limits.CheckSize(spec.Data.Count, Limits.Data, "the spawn data");
            Limits.CheckSize(spec.LeaveData.Count, Limits.Data, "the leave data");
            Limits.CheckSize(spec.State.Count, Limits.State, "the state");
            if (mirror.Objects.ContainsKey(spec.Id)) link.Warn($"Spawn: object {spec.Id} exists already");
            else if (mirror.Objects.Count >= Limits.Objects) link.Warn($"Spawn: {Limits.Objects} objects are alive already");
            else
            {
                spec.Owner = IfPresent(spec.Owner);
                link.Change().Spawn(spec);
                mirror.Spawn(spec);
                history?.Add(mirror.Objects[spec.Id], Tick);
            }
        }

        /// <summary>Moves an object and replaces its state, which must stand alone: any but the last may be skipped.</summary>
        public void SetState(uint objectId, Position at, ArraySegment<byte> state)
        {
            Limits.CheckPosition(at);
            Limits.CheckSize(state.Count, Limits.State, "the state");
            MirroredObject o = Find(objectId, nameof(SetState));
            if (o == null) return;
            link.Change();
            mirror.SetState(o, at, state);
            history?.Add(o, Tick);
        }

        public void Destroy(uint objectId)
        {
            MirroredObject o = Find(objectId, nameof(Destroy));
            if (o == null) return;
            Mirror.WriteState(link.Change(), o);
            link.Change().Destroy(objectId);
            mirror.Destroy(o);
        }

        /// <summary>Gives an object to a player, or to nobody with 0.</summary>
        public void SetOwner(uint objectId, uint owner)
        {
            if (Find(objectId, nameof(SetOwner)) != null) link.Change().Owner(objectId, IfPresent(owner));
        }

        /// <summary>Replaces the state that only the object's owner gets.</summary>
        public void SetOwnerState(uint objectId, ArraySegment<byte> state)
        {
            Limits.CheckSize(state.Count, Limits.State, "the owner state");
            MirroredObject o = Find(objectId, nameof(SetOwnerState));
            if (o == null) return;
            Writer w = link.Change();
            if (link.HoldsTicks) mirror.DeferOwnerState(o);
            else w.OwnerState(objectId, state);
            o.OwnerState = Mirror.Copy(state, o.OwnerState.GetValueOrDefault());
        }

        /// <summary>Moves an object and its riders to a room. If it is a rider, that detaches it.</summary>
        public void SetObjectRoom(uint objectId, uint room)
        {
            MirroredObject o = Find(objectId, nameof(SetObjectRoom));
            if (o == null) return;
            link.Change().ObjectRoom(objectId, room);
            if (o.Spec.Room == room) return;
            o.Spec.Room = room;
            if (o.Interest == null) return;
            o.Interest.SetParent(null);
            MoveRiders(o.Interest, room);
        }

        /// <summary>Sets an object's priority under a budget: 0.01 to 100, and at first 1.</summary>
        public void SetImportance(uint objectId, float weight)
        {
            Limits.Require(weight >= 0.01f && weight <= 100, "importance must be from 0.01 to 100");
            MirroredObject o = Find(objectId, nameof(SetImportance));
            if (o == null) return;
            link.Change().Importance(objectId, weight);
            o.Importance = weight;
        }

        /// <summary>Lets a group see an object at any distance.</summary>
        public void Share(uint objectId, uint group, bool on = true)
        {
            Limits.Require(group != 0, "groups start at 1");
            MirroredObject o = Find(objectId, nameof(Share));
            if (o == null) return;
            if (Mirror.Toggle(ref o.SharedWith, group, on)) link.Change().Share(objectId, group, on);
            else link.Warn($"Share: object {objectId} is shared with {Limits.Groups} groups already");
        }

        /// <summary>Hides an object from a player. Do it in the tick of its Spawn, and the player never hears of it.</summary>
        public void Hide(uint objectId, uint player, bool on = true)
        {
            if (Find(objectId, nameof(Hide)) != null) link.ChangeFor(player)?.Hide(objectId, false, player, on);
        }

        public void HideFromGroup(uint objectId, uint group, bool on = true)
        {
            Limits.Require(group != 0, "groups start at 1");
            MirroredObject o = Find(objectId, nameof(HideFromGroup));
            if (o == null) return;
            if (Mirror.Toggle(ref o.HiddenFromGroups, group, on)) link.Change().Hide(objectId, true, group, on);
            else link.Warn($"HideFromGroup: object {objectId} is hidden from {Limits.Groups} groups already");
        }

        uint IfPresent(uint player) => decoder.Players.Contains(player) ? player : 0;

        MirroredObject Find(uint objectId, string caller)
        {
            MirroredObject o;
            if (!mirror.Objects.TryGetValue(objectId, out o)) link.Warn($"{caller}: object {objectId} does not exist");
            return o;
        }
    }
}
