using System;

namespace Throng
{
    /// <summary>What Tune changes. Its unit is that of the relay's setting of the same name.</summary>
    public enum Setting { Radius, Sendrate, MaxVisible, Budget }

    public sealed partial class Cell
    {
        /// <summary>Lets a player in. The data reaches it in its Welcome.</summary>
        public void Accept(uint player, ArraySegment<byte> data = default(ArraySegment<byte>))
        {
            Limits.CheckSize(data.Count, Limits.Data, "the welcome data");
            link.ChangeFor(player)?.Accept(player, data);
        }

        /// <summary>Turns a player away. A native player gets the text, and a plain one the code.</summary>
        public void Refuse(uint player, uint code = 0, string text = "")
        {
            Limits.CheckText(text, Limits.Text, "the text");
            link.ChangeFor(player)?.Refuse(player, code, text);
        }

        /// <summary>Ends a player, after its earlier reliable messages. A native player gets the text, and a plain one the code.</summary>
        public void Kick(uint player, uint code = 0, string text = "")
        {
            Limits.CheckText(text, Limits.Text, "the text");
            link.ChangeFor(player)?.Kick(player, code, text);
        }

        /// <summary>Centres a player's view on an object. With 0 it sees only what it owns and what is global.</summary>
        public void Focus(uint player, uint objectId)
        {
            if (objectId == 0) link.ChangeFor(player)?.Focus(player, FocusKind.None, 0, default(Position));
            else if (Find(objectId, nameof(Focus)) != null) link.ChangeFor(player)?.Focus(player, FocusKind.Object, objectId, default(Position));
        }

        /// <summary>Centres a player's view on a point.</summary>
        public void FocusAt(uint player, Position at)
        {
            Limits.CheckPosition(at);
            link.ChangeFor(player)?.Focus(player, FocusKind.Point, 0, at);
        }

        public void SetPlayerRoom(uint player, uint room) => link.ChangeFor(player)?.PlayerRoom(player, room);

        /// <summary>Puts a player in a group, or takes it out.</summary>
        public void SetMember(uint player, uint group, bool on = true)
        {
            Limits.Require(group != 0, "groups start at 1");
            link.ChangeFor(player)?.Member(player, group, on);
        }

        /// <summary>Changes a setting for one player. A negative value restores the default.</summary>
        public void Tune(uint player, Setting setting, float value)
        {
            CheckSetting(setting, value);
            link.ChangeFor(player)?.Tune(player, setting, value);
        }

        /// <summary>Changes a setting for all players. A negative value restores the relay's own.</summary>
        public void TuneAll(Setting setting, float value)
        {
            CheckSetting(setting, value);
            link.Change().Tune(0, setting, value);
            mirror.Tuning[setting] = value;
        }

        /// <summary>Sends a player the whole world again.</summary>
        public void Resync(uint player) => link.ChangeFor(player)?.Resync(player);

        /// <summary>Asks for Enter and Exit events, and for a Density event this often: never, or at least 100 ms.</summary>
        public void Subscribe(bool views, TimeSpan density = default(TimeSpan))
        {
            double ms = density.TotalMilliseconds;
            Limits.Require(density == TimeSpan.Zero || (ms >= 100 && ms <= uint.MaxValue), "the density interval must be 0, or from 100 ms to 49 days");
            mirror.Subscription.Clear();
            mirror.Subscription.Subscribe(views, (uint)ms);
            link.Change().Rest(mirror.Subscription.Written);
        }

        /// <summary>Sends a player through a portal, to another relay's portal.listen address or to a zone.</summary>
        public void Transfer(uint player, string destination, ArraySegment<byte> handover = default(ArraySegment<byte>))
        {
            Limits.Require(!string.IsNullOrEmpty(destination), "the destination cannot be empty");
            Limits.CheckText(destination, Limits.Text, "the destination");
            Limits.CheckSize(handover.Count, Limits.Data, "the hand-over data");
            link.ChangeFor(player)?.Transfer(player, destination, handover);
        }

        static void CheckSetting(Setting setting, float value)
        {
            Limits.Require(setting >= Setting.Radius && setting <= Setting.Budget, "the setting is unknown");
            Limits.Require(!float.IsNaN(value) && !float.IsInfinity(value), "a setting must be finite");
        }
    }
}
