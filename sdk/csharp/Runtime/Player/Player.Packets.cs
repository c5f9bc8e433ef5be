using System;

namespace Throng
{
    sealed partial class Player
    {
        // The packet that is being turned into events. It is a copy, because the inbox moves as it fills.
        readonly Writer packet = new Writer();
        readonly Record record = new Record();
        Reader unread;
        PacketKind packetKind;
        uint packetTick;
        int unreadDeltas;

        bool IsOfPastEpoch => packetKind >= PacketKind.States && packetKind - PacketKind.States != world.Epoch;

        void OpenPacket(long now, ref ClientEvent e)
        {
            packet.Clear();
            unread = new Reader(packet.Rest(Session.Inbox.Peek()).Written);
            Session.Inbox.Pop();
            roundPackets--;
            packetKind = (PacketKind)unread.U8();
            if (packetKind == PacketKind.Deltas) OpenDeltas(now);
            else if (packetKind == PacketKind.Pong) TakePong(now);
            else if (packetKind == PacketKind.Applied) TakeApplied(now, ref e);
            else OpenRecords(now);
        }

        void OpenRecords(long now)
        {
            packetTick = unread.Var();
            if (unread.Failed || (packetKind != PacketKind.Stream && packetKind != PacketKind.Loose && packetKind < PacketKind.States))
                Violate($"a packet of kind {(int)packetKind} is unknown or malformed", now);
            else if (!IsOfPastEpoch) clock.Hear(packetTick, packetKind == PacketKind.Stream, servicedAt);
        }

        // It decodes the whole packet at once, so that it can be confirmed however slowly the game takes its events.
        void OpenDeltas(long now)
        {
            Reader entries = unread;
            unread = default(Reader);
            DeltasHeader h = DeltasHeader.Read(ref entries);
            if (!entries.Failed && h.Epoch != world.Epoch) return;
            DeltaOutcome outcome = entries.Failed ? DeltaOutcome.Malformed : world.Deltas.Decode(h, entries);
            if (outcome == DeltaOutcome.Malformed)
            {
                Violate("a Deltas packet is malformed", now);
                return;
            }
            packetTick = h.Tick;
            unreadDeltas = world.Deltas.Count;
            clock.Hear(h.Tick, false, servicedAt);
            if (outcome == DeltaOutcome.Complete) world.Receipts.Add(h, now);
            if (world.Receipts.IsFull) ConfirmDeltas();
        }

        void TakeDelta(ref ClientEvent e)
        {
            int at = world.Deltas.Count - unreadDeltas--, index = world.Advance(world.Deltas.SlotAt(at), packetTick);
            if (index >= 0) world.Describe(ClientEventKind.State, index, packetTick, world.Deltas.StateAt(at), ref e);
        }

        void TakeRecord(long now, ref ClientEvent e)
        {
            string fault = null;
            if (!(packetKind >= PacketKind.States ? record.ReadState(ref unread) : record.Read(ref unread)))
                CutOff(new Ending(record.Fault, $"a record of kind {(int)record.Kind} is unknown, malformed or past a limit"), now);
            else if (record.Kind == RecordKind.Call) fault = TakeCall(ref e);
            else if (packetKind == PacketKind.Loose) fault = $"a {record.Kind} record came in a Loose packet";
            else if (!record.IsOfSlot) fault = TakeOfSession(record, now, ref e);
            else if (!IsOfPastEpoch) fault = world.Apply(record, packetTick, ref e);
            if (interpolate && record.Kind == RecordKind.State && record.Age > 0 && Session.Ending == null && fault == null) NoteRest();
            if (e.Kind == ClientEventKind.Spawn) clock.IsSettled = true;
            if (fault != null) Violate(fault, now);
        }

        string TakeCall(ref ClientEvent e)
        {
            string name;
            // A loose call may have been overtaken by a Reset.
            if (!world.Names.TryGetValue(record.Number, out name)) return packetKind == PacketKind.Stream ? $"call {record.Number} has no name" : null;
            if (name == Messages.TeleportName) return TakeTeleport();
            e = new ClientEvent { Kind = ClientEventKind.Call, Name = name, Object = record.Object, Tick = packetTick, Bytes = record.Bytes };
            return null;
        }

        // Takes the records that are not about an object, and returns what is wrong with one, or null.
        string TakeOfSession(Record r, long now, ref ClientEvent e)
        {
            switch (r.Kind)
            {
                case RecordKind.Queued:
                    e = new ClientEvent { Kind = ClientEventKind.Queued, Place = (int)r.Number };
                    break;
                case RecordKind.Welcome:
                    TakeWelcome(r, now);
                    break;
                case RecordKind.Redirect:
                    if ((capabilities & PlayerCapabilities.NoRedirect) == 0)
                        Session.Redirect(Session.Home.Redirected(r.Text, (int)r.Number), r.Bytes.ToArray(), now);
                    break;
                case RecordKind.Close:
                    CutOff(new Ending((Reason)r.Number, text: r.Text), now);
                    break;
                case RecordKind.Confirm:
                    return Session.Outbox.Confirm(r.Number) ? null : $"the relay confirmed {r.Number} packets, which is more than were sent";
                case RecordKind.Settings:
                    Radius = r.Radius;
                    clock.Estimate.SetInterval(r.TickUs, servicedAt);
                    clock.Estimate.Sendrate = r.Sendrate;
                    e = new ClientEvent { Kind = ClientEventKind.Settings, Radius = r.Radius, Sendrate = r.Sendrate, TickInterval = Micros.ToSpan(r.TickUs) };
                    break;
                case RecordKind.Name:
                    world.Names[r.Number] = r.Text;
                    break;
                case RecordKind.Layout:
                    string fault = world.Deltas.Define(r.Number, r.Text);
                    if (fault == null && interpolate) Playback.RelayLayouts[r.Type] = new Layout(r.Text);
                    return fault;
                case RecordKind.Control:
                    if (Commander?.Sender.Stream != r.Number) Commander = new Commander((byte)r.Number);
                    e = new ClientEvent { Kind = ClientEventKind.Control, Object = r.Object };
                    break;
                case RecordKind.Away:
                    Session.AwayAllowed = r.Number * Micros.Millisecond;
                    break;
                case RecordKind.Reset:
                    TakeReset(r);
                    break;
                case RecordKind.Portal:
                case RecordKind.SealedPortal:
                    if (r.Kind == RecordKind.Portal && Session.Home.Key != null) return "a sealed session was sent to a portal in clear";
                    OpenPortal(r, now);
                    break;
                case RecordKind.PortalCancel:
                    DropPortal(now);
                    departure = null;
                    break;
            }
            return null;
        }

        void TakeWelcome(Record r, long now)
        {
            // A newcomer that a full relay has passed on has no world to forget.
            if (arriving && id != 0 && redial.Attempts == 0)
            {
                Notify(ClientEventKind.Reset);
                Notify(ClientEventKind.Transferred);
            }
            if (arriving) departure = null;
            arriving = false;
            id = r.Number;
            maxInput = (int)Math.Min(r.MaxInput, Limits.Payload);
            joined = owesReady = true;
            welcomedAt = now;
            redial.Attempts = 0;
            MeasurePath();
            clock.Restart(packetTick, servicedAt);
            if (r.TimeoutMs > 0) Session.Timeout = r.TimeoutMs * Micros.Millisecond;
            notices.Enqueue(new ClientEvent { Kind = ClientEventKind.Joined, Player = id, Tick = packetTick, Bytes = r.Bytes });
        }

        void TakeReset(Record r)
        {
            world = new World(r.Number);
            Playback.Clear();
            Session.Outbox.Begin(PacketKind.Stream, RequestKind.Epoch).U8((byte)r.Number);
            Notify(ClientEventKind.Reset);
            if (!r.Flag) return;
            joined = owesReady = gameReady = clock.IsSettled = false;
            Commander = null;
            Notify(ClientEventKind.CellLost);
        }

        void OpenPortal(Record r, long now)
        {
            DropPortal(now);
            if (Session.IsLeaving) return;
            var admission = new Admission { Purpose = Purpose.Portal, Ticket = r.Bytes.ToArray() };
            Destination beyond = Session.Home.Beyond(r.Text, (int)r.Number, r.Kind == RecordKind.SealedPortal ? r.Key.ToArray() : null);
            portal = new Portal(new Session(network, beyond, capabilities, admission, firstTimeout, now));
            portal.Step(now);
        }

        void Violate(string fault, long now) => CutOff(new Ending(Reason.ProtocolError, fault), now);

        void CutOff(Ending why, long now)
        {
            Session.CutOff(why, now);
            unread = default(Reader);
        }
    }
}
