using System;
using System.Collections.Generic;

namespace Throng
{
    enum Decoded { Event, Nothing, Malformed }

    /// <summary>Turns an attached relay's messages into events, and remembers its players and their input names.</summary>
    sealed class Decoder
    {
        readonly Dictionary<uint, List<string>> inputNames = new Dictionary<uint, List<string>>();

        public readonly CommandStreams Commands = new CommandStreams();
        public readonly Dictionary<uint, TimeSpan> RoundTrips = new Dictionary<uint, TimeSpan>();

        public ICollection<uint> Players => inputNames.Keys;

        /// <summary>Cuts the first message off a stream. Nothing means that it has not all arrived.</summary>
        public static Decoded Split(ref ArraySegment<byte> stream, out ArraySegment<byte> message)
        {
            const int LongestVar = 5;
            message = default(ArraySegment<byte>);
            var r = new Reader(stream);
            uint size = r.Var();
            if (r.Failed) return stream.Count < LongestVar ? Decoded.Nothing : Decoded.Malformed;
            if (size == 0 || size > Limits.Message) return Decoded.Malformed;
            if (size > r.Left) return Decoded.Nothing;
            message = r.Take((int)size);
            stream = r.Rest();
            return Decoded.Event;
        }

        public void Clear()
        {
            inputNames.Clear();
            RoundTrips.Clear();
            Commands.Clear();
        }

        public Decoded Decode(ArraySegment<byte> message, out CellEvent e)
        {
            var r = new Reader(message);
            var kind = (RelayMessage)r.U8();
            e = default(CellEvent);
            if (kind == RelayMessage.Name) ReadName(ref r);
            else if (kind == RelayMessage.Command) Commands.Read(ref r);
            else if (kind >= RelayMessage.Join && kind <= RelayMessage.Exit) ReadAboutPlayer(kind, ref r, ref e);
            else ReadOther(kind, ref r, ref e);
            if (r.Failed) return Decoded.Malformed;

            if (e.Kind == CellEventKind.Join) inputNames[e.Player] = new List<string>();
            if (e.Kind == CellEventKind.Leave) Forget(e.Player);
            if ((e.Kind == CellEventKind.Join || e.Kind == CellEventKind.Stats) && inputNames.ContainsKey(e.Player)) RoundTrips[e.Player] = e.Rtt;
            return e.Kind == CellEventKind.None ? Decoded.Nothing : Decoded.Event;
        }

        void Forget(uint player)
        {
            inputNames.Remove(player);
            RoundTrips.Remove(player);
            Commands.Remove(player);
        }

        void ReadName(ref Reader r)
        {
            uint player = r.Var(), id = r.Var(Limits.InputNames - 1);
            r.Require(r.Left > 0 && r.Left <= Limits.Name);
            string name = r.RestText();
            List<string> names;
            if (r.Failed || !inputNames.TryGetValue(player, out names)) return;
            while (names.Count <= id) names.Add(null);
            names[(int)id] = name;
        }

        void ReadAboutPlayer(RelayMessage kind, ref Reader r, ref CellEvent e)
        {
            e.Player = r.Var();
            switch (kind)
            {
                case RelayMessage.Join:
                    ReadJoin(ref r, ref e);
                    break;
                case RelayMessage.Ready:
                    e.Kind = CellEventKind.Ready;
                    break;
                case RelayMessage.Leave:
                    e.Kind = CellEventKind.Leave;
                    e.Reason = (Reason)r.Var();
                    e.Code = r.Var();
                    break;
                case RelayMessage.Input:
                    ReadInput(ref r, ref e);
                    break;
                case RelayMessage.Packet:
                    e.Kind = CellEventKind.Packet;
                    e.Channel = r.U8();
                    e.Flags = (Flags)r.U8();
                    e.Payload = r.Rest();
                    break;
                case RelayMessage.Stats:
                    e.Kind = CellEventKind.Stats;
                    e.Address = r.Address();
                    e.Rtt = TimeSpan.FromMilliseconds(r.Var());
                    e.Loss = r.F32();
                    break;
                default:
                    e.Kind = kind == RelayMessage.Enter ? CellEventKind.Enter : CellEventKind.Exit;
                    e.Object = r.Var();
                    break;
            }
        }

        static void ReadJoin(ref Reader r, ref CellEvent e)
        {
            e.Kind = CellEventKind.Join;
            e.Kept = r.Flag();
            e.Address = r.Address();
            e.Rtt = TimeSpan.FromMilliseconds(r.Var());
            e.Code = r.Var();
            e.Channels = (int)r.Var(int.MaxValue);
            e.Data = r.Bytes();
            e.Claims = r.Text();
            e.Handover = r.Bytes().ToArray();
        }

        void ReadInput(ref Reader r, ref CellEvent e)
        {
            uint id = r.Var();
            List<string> names;
            e.Kind = CellEventKind.Input;
            e.Name = inputNames.TryGetValue(e.Player, out names) && id < names.Count ? names[(int)id] : null;
            e.Flags = r.Flag() ? Flags.None : Flags.Unreliable;
            e.Tick = r.Var();
            e.Payload = r.Rest();
            r.Require(e.Name != null);
        }

        static void ReadOther(RelayMessage kind, ref Reader r, ref CellEvent e)
        {
            switch (kind)
            {
                case RelayMessage.Close:
                    e.Kind = CellEventKind.Detached;
                    e.Reason = (Reason)r.Var();
                    e.Text = r.Text();
                    break;
                case RelayMessage.Density:
                    e.Kind = CellEventKind.Density;
                    e.Spots = ReadSpots(ref r);
                    break;
                case RelayMessage.Governor:
                    e.Kind = CellEventKind.Governor;
                    e.Governor = new Governor { Level = r.Var(), FarRate = r.F32(), MaxVisible = r.Var(), Radius = r.F32() };
                    break;
                case RelayMessage.Warning:
                    e.Kind = CellEventKind.Warning;
                    e.Text = r.RestText();
                    break;
                case RelayMessage.TransferFailed:
                    e.Kind = CellEventKind.TransferFailed;
                    e.Player = r.Var();
                    e.Reason = (Reason)r.Var();
                    break;
                case RelayMessage.Away:
                case RelayMessage.Back:
                    e.Kind = kind == RelayMessage.Away ? CellEventKind.Away : CellEventKind.Back;
                    e.Player = r.Var();
                    break;
                case RelayMessage.ZoneCall:
                    e.Kind = CellEventKind.ZoneCall;
                    e.Zone = r.Text();
                    e.Name = r.Text();
                    e.Payload = r.Rest();
                    break;
            }
        }

        static Spot[] ReadSpots(ref Reader r)
        {
            var spots = new Spot[r.Var(Limits.DenseSpots)];
            for (int i = 0; i < spots.Length; i++)
                spots[i] = new Spot { Room = r.Var(), X = r.F32(), Y = r.F32(), Players = r.Var(), Objects = r.Var() };
            return spots;
        }
    }
}
