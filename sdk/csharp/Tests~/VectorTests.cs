using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Text;

namespace Throng.Tests
{
    /// <summary>Holds the cell's codec to the golden vectors.</summary>
    static class VectorTests
    {
        public static void Run(Vector[] vectors)
        {
            var ops = vectors.Where(v => v.Family == "op").ToList();
            Check.Equal(ops.Select(v => v["kind"]).Distinct().Count(), Enum.GetValues(typeof(CellMessage)).Length - (int)CellMessage.Proof, "kinds of op");
            foreach (Vector v in ops) Check.Equal(Encode(v).Hex(), Check.Hex(v.Wire), v.Name);

            var events = vectors.Where(v => v.Family == "event").ToList();
            Check.Equal(events.Select(v => v["kind"]).Distinct().Count(), Enum.GetValues(typeof(RelayMessage)).Length - (int)RelayMessage.Attached, "kinds of event");
            // A command is no event to the game, and needs the commands before it. CommandTests has one.
            foreach (Vector v in events.Where(v => v.Name != "command")) CheckEvent(v);

            CellEvent e;
            foreach (Vector v in vectors.Where(v => v.Family == "bad" && v["family"] == "event"))
                Check.Equal(Decode(new Decoder(), v.Wire, out e), Decoded.Malformed, v.Name);
            CheckHandshake(name => vectors.Single(v => v.Name == name && v.Family != "op" && v.Family != "event" && v.Family != "packet" && v["family"] != "packet"));
        }

        static ArraySegment<byte> Encode(Vector v)
        {
            uint player = v.Number("player"), id = v.Number("object");
            var w = new Writer();
            new Dictionary<CellMessage, Action>
            {
                [CellMessage.EndTick] = () => w.EndTick(v.Number("tick")),
                [CellMessage.Accept] = () => w.Accept(player, v.Bytes("data")),
                [CellMessage.Refuse] = () => w.Refuse(player, v.Number("code"), v.Text("text")),
                [CellMessage.Kick] = () => w.Kick(player, v.Number("code"), v.Text("text")),
                [CellMessage.Spawn] = () => w.Spawn(new ObjectSpec
                {
                    Id = id, Type = v.Number("type"), Scope = (Scope)v.Number("scope"), Owner = v.Number("owner"), Room = v.Number("room"),
                    Position = v.At, Data = v.Bytes("data"), LeaveData = v.Bytes("leave"), State = v.Bytes("state"),
                }),
                [CellMessage.State] = () => w.State(id, v.At, v.Bytes("state")),
                [CellMessage.Destroy] = () => w.Destroy(id),
                [CellMessage.Owner] = () => w.Owner(id, v.Number("owner")),
                [CellMessage.OwnerState] = () => w.OwnerState(id, v.Bytes("state")),
                [CellMessage.Name] = () => w.Name(v.Number("id"), v.Text("name")),
                [CellMessage.Call] = () => w.Call(v.Number("name"), (Flags)v.Number("flags"), id, To(v), v.Bytes("payload")),
                [CellMessage.Unbuffer] = () => w.Unbuffer(v.Number("name"), id, v.Number("room")),
                [CellMessage.Focus] = () => w.Focus(player, (FocusKind)v.Number("focus"), id, v.At),
                [CellMessage.Tune] = () => w.Tune(player, (Setting)v.Number("setting"), v.Real("value")),
                [CellMessage.PlayerRoom] = () => w.PlayerRoom(player, v.Number("room")),
                [CellMessage.ObjectRoom] = () => w.ObjectRoom(id, v.Number("room")),
                [CellMessage.Member] = () => w.Member(player, v.Number("group"), v.Flag("on")),
                [CellMessage.Share] = () => w.Share(id, v.Number("group"), v.Flag("on")),
                [CellMessage.Hide] = () => w.Hide(id, v.Flag("from_group"), v.Number("id"), v.Flag("on")),
                [CellMessage.Importance] = () => w.Importance(id, v.Real("weight")),
                [CellMessage.Resync] = () => w.Resync(player),
                [CellMessage.Subscribe] = () => w.Subscribe(v.Flag("views"), v.Number("density_ms")),
                [CellMessage.Send] = () => w.Send((byte)v.Number("channel"), (Flags)v.Number("flags"), id, To(v), v.Bytes("payload")),
                [CellMessage.Format] = () => w.Format((byte)v.Number("channel"), v.Flag("concatenate"), v.Bytes("prefix")),
                [CellMessage.Transfer] = () => w.Transfer(player, v.Text("destination"), v.Bytes("data")),
                [CellMessage.ZoneCall] = () => w.ZoneCall(v.Text("zone"), v.Text("name"), v.Bytes("payload")),
                [CellMessage.Layout] = () => w.Layout(v.Number("type"), v.Text("text")),
                [CellMessage.Size] = () => w.Size(id, v.Real("value")),
                [CellMessage.Range] = () => w.Range(id, v.Real("value")),
                [CellMessage.Attach] = () => w.Attach(id, v.Number("parent")),
                [CellMessage.Private] = () => w.Private(id, v.Number("group"), v.Flag("on")),
                [CellMessage.NthFocus] = () => w.NthFocus(player, (byte)v.Number("nth"), (FocusKind)v.Number("focus"), id, v.At),
                [CellMessage.Control] = () => w.Control(player, id),
                [CellMessage.Applied] = () => w.Applied(player, v.Number("number"), v.Number("depth")),
                [CellMessage.AllowAway] = () => w.AllowAway(player, TimeSpan.FromMilliseconds(v.Flag("on") ? v.Number("away_ms") : -1.0)),
            }[(CellMessage)v.Number("kind")]();
            return w.Written;
        }

        static Audience To(Vector v)
        {
            uint room = v.Number("to_room"), player = v.Number("to_player");
            uint[] list = v["to_list"].Split(new[] { ',' }, StringSplitOptions.RemoveEmptyEntries).Select(uint.Parse).ToArray();
            return new[]
            {
                Audience.ToAll(room), Audience.ToAllBut(room, player), Audience.ToOwner(), Audience.ToPlayer(player), Audience.ToList(list),
                Audience.ToGroup(v.Number("to_group")), Audience.ToEveryRoom(),
            }[v.Number("to")];
        }

        static Decoded Decode(Decoder decoder, ArraySegment<byte> stream, out CellEvent e)
        {
            ArraySegment<byte> message;
            e = default(CellEvent);
            Decoded split = Decoder.Split(ref stream, out message);
            return split == Decoded.Event ? decoder.Decode(message, out e) : split;
        }

        static void CheckEvent(Vector v)
        {
            var decoder = new Decoder();
            var kind = (RelayMessage)v.Number("kind");
            uint player = v.Number("player");
            CellEvent e;
            Decode(decoder, FakeRelay.Join(player), out e);
            if (kind == RelayMessage.Input) Decode(decoder, FakeRelay.Name(player, v.Number("name"), v["name"]), out e);
            Check.Equal(Decode(decoder, v.Wire, out e), kind == RelayMessage.Name ? Decoded.Nothing : Decoded.Event, v.Name);
            if (kind == RelayMessage.Name)
            {
                Decode(decoder, FakeRelay.Input(player, v.Number("id")), out e);
                Check.Equal(e.Name, v.Text("name"));
                return;
            }
            Check.Equal(e.Kind.ToString(), kind == RelayMessage.Close ? "Detached" : kind.ToString());
            Dictionary<string, object> got = Describe(e);
            foreach (string key in v.Fields.Keys.Where(key => key != "kind"))
                Check.Equal(Convert.ToString(got[key], CultureInfo.InvariantCulture), v[key], $"{v.Name}: {key}");
        }

        static Dictionary<string, object> Describe(CellEvent e)
        {
            Func<string, string> hex = text => Check.Hex(Encoding.UTF8.GetBytes(text ?? ""));
            var fields = new Dictionary<string, object>
            {
                ["player"] = e.Player, ["object"] = e.Object, ["reason"] = (int)e.Reason, ["text"] = hex(e.Text), ["code"] = e.Code,
                ["ip"] = Check.Hex(e.Address?.Address.MapToIPv6().GetAddressBytes() ?? new byte[0]), ["port"] = e.Address?.Port,
                ["rtt_ms"] = e.Rtt.TotalMilliseconds, ["loss"] = e.Loss, ["data"] = e.Data.Hex(), ["payload"] = e.Payload.Hex(),
                ["kept"] = e.Kept ? 1 : 0, ["channels"] = e.Channels, ["claims"] = hex(e.Claims),
                ["handover"] = e.Handover.Hex(), ["name"] = e.Kind == CellEventKind.Input ? e.Name : hex(e.Name),
                ["reliable"] = e.Flags == Flags.None ? 1 : 0, ["tick"] = e.Tick, ["channel"] = e.Channel, ["flags"] = (int)e.Flags,
                ["zone"] = hex(e.Zone), ["count"] = e.Spots?.Count, ["level"] = e.Governor?.Level, ["far_rate"] = e.Governor?.FarRate,
                ["max_visible"] = e.Governor?.MaxVisible, ["radius"] = e.Governor?.Radius,
            };
            for (int i = 0; i < e.Spots?.Count; i++)
            {
                fields["room" + i] = e.Spots[i].Room;
                fields["x" + i] = e.Spots[i].X;
                fields["y" + i] = e.Spots[i].Y;
                fields["players" + i] = e.Spots[i].Players;
                fields["objects" + i] = e.Spots[i].Objects;
            }
            return fields;
        }

        static void CheckHandshake(Func<string, Vector> find)
        {
            Func<Writer, string, string[], CellEvent> shake = (reply, secret, messages) =>
            {
                var handshake = new Handshake(Encoding.UTF8.GetBytes(secret), find("hello").Bytes("nonce"));
                handshake.Start(reply, LinkCapabilities.None);
                return messages.Select(name => handshake.Take(find(name).Wire.Skip(1).ToArray(), reply)).ToList().Last();
            };
            string sesame = find("cell").Text("secret"), hello = Check.Hex(find("hello").Wire);
            Writer secured = new Writer(), open = new Writer();
            Check.Equal(shake(secured, sesame, new[] { "challenge", "attached" }).Zone, "default");
            Check.Equal(secured.Written.Hex(), hello + Check.Hex(find("proof").Wire));
            Check.True(shake(open, "", new[] { "challenge", "attached.plain" }).Plain, "plain");
            Check.Equal(open.Written.Hex(), hello + Check.Hex(find("proof.empty").Wire));

            Check.Equal(shake(open, "another", new[] { "challenge", "attached" }).Reason, Reason.WrongSecret);
            Check.Equal(shake(open, sesame, new[] { "challenge", "attached.plain" }).Reason, Reason.WrongSecret);
            Check.Equal(shake(open, sesame, new[] { "attached" }).Reason, Reason.ProtocolError);
            Check.Equal(shake(open, "", new[] { "challenge.version" }).Reason, Reason.Version);
            Check.Equal(shake(open, "", new[] { "challenge.cut_short" }).Reason, Reason.ProtocolError);
            Check.Equal(shake(open, "", new[] { "challenge", "attached.cut_short" }).Reason, Reason.ProtocolError);
        }
    }
}
