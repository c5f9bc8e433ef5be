using System;

namespace Throng
{
    public sealed partial class Cell
    {
        /// <summary>
        /// Sends a reliable RPC to all in an object's room or, with 0, in room 0. A name that starts with "+" reaches
        /// only those that have the object in view.
        /// </summary>
        public void Call(string name, uint objectId = 0, ArraySegment<byte> payload = default(ArraySegment<byte>)) =>
            CallTo(Audience.ToAll(), name, objectId, payload);

        /// <summary>Call with an audience, and with the flag Unreliable or Buffered.</summary>
        public void CallTo(Audience to, string name, uint objectId = 0, ArraySegment<byte> payload = default(ArraySegment<byte>),
            Flags flags = Flags.None)
        {
            Limits.CheckName(name);
            Limits.Require(flags >= Flags.None && flags <= Flags.Buffered, "a call's flags must be None, Unreliable or Buffered");
            Limits.Require(name[0] != '+' || objectId != 0, "a call whose name starts with + needs an object");
            Limits.Require(name[0] != '+' || flags != Flags.Buffered, "a call whose name starts with + cannot be buffered");
            MirroredObject o;
            uint nameId;
            if (!CanAddress(objectId, to, payload, nameof(Call), out o) || !Intern(name, out nameId)) return;
            if (flags != Flags.Buffered || mirror.AddBuffered(o, nameId, to, payload)) link.Change().Call(nameId, flags, objectId, to, payload);
            else link.Warn($"Call: too many calls are buffered on object {objectId}");
        }

        /// <summary>Clears the buffered call of that name on an object or, with 0, in a room.</summary>
        public void Unbuffer(string name, uint objectId = 0, uint room = 0)
        {
            Limits.CheckName(name);
            MirroredObject o = objectId == 0 ? null : Find(objectId, nameof(Unbuffer));
            uint nameId;
            if ((objectId != 0 && o == null) || !mirror.Names.TryGetValue(name, out nameId)) return;
            link.Change().Unbuffer(nameId, objectId, room);
            mirror.RemoveBuffered(o, nameId, room);
        }

        /// <summary>Sends an RPC to the cell of another zone.</summary>
        public void CallZone(string zone, string name, ArraySegment<byte> payload = default(ArraySegment<byte>))
        {
            Limits.Require(!string.IsNullOrEmpty(zone), "the zone cannot be empty");
            Limits.CheckText(zone, Limits.Text, "the zone");
            Limits.CheckName(name);
            Limits.CheckSize(payload.Count, Limits.Payload, "the payload");
            link.Change().ZoneCall(zone, name, payload);
        }

        /// <summary>Passes a packet through to plain players.</summary>
        public void Send(Audience to, byte channel, uint objectId, ArraySegment<byte> payload, Flags flags = Flags.None)
        {
            const Flags All = Flags.Unreliable | Flags.Unsequenced | Flags.InView;
            Limits.Require((flags & ~All) == 0, "a packet's flags are Unreliable, Unsequenced and InView");
            Limits.Require((flags & Flags.InView) == 0 || objectId != 0, "InView needs an object");
            MirroredObject o;
            if (CanAddress(objectId, to, payload, nameof(Send), out o)) link.Change().Send(channel, flags, objectId, to, payload);
        }

        /// <summary>Says how plain players get states: after a prefix, one to a packet or as many as fit.</summary>
        public void Format(byte channel, bool concatenate, ArraySegment<byte> prefix = default(ArraySegment<byte>))
        {
            Limits.CheckSize(prefix.Count, Limits.Prefix, "the prefix");
            mirror.Format.Clear();
            mirror.Format.Format(channel, concatenate, prefix);
            link.Change().Rest(mirror.Format.Written);
        }

        bool CanAddress(uint objectId, Audience to, ArraySegment<byte> payload, string caller, out MirroredObject o)
        {
            to.Check();
            Limits.Require(!to.NeedsObject || objectId != 0, "the audience ToOwner needs an object");
            Limits.CheckSize(payload.Count, Limits.Payload, "the payload");
            o = objectId == 0 ? null : Find(objectId, caller);
            return objectId == 0 || o != null;
        }

        bool Intern(string name, out uint id)
        {
            if (mirror.Names.TryGetValue(name, out id)) return true;
            if (mirror.Names.Count >= Limits.Names)
            {
                link.Warn($"Call: \"{name}\" is past the limit of {Limits.Names} names");
                return false;
            }
            id = (uint)mirror.Names.Count;
            link.Change().Name(id, name);
            mirror.Names.Add(name, id);
            return true;
        }
    }
}
