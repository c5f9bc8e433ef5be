using System;

namespace Throng
{
    /// <summary>The session beyond a portal, whose packets are held until the old one has ended.</summary>
    sealed class Portal
    {
        const long Hold = 2 * Micros.Second; // for the old session's last messages

        readonly Record record = new Record();
        int cursor; // in the inbox, past what has been searched for a Welcome
        long welcomedAt;

        public Portal(Session session)
        {
            Session = session;
        }

        public Session Session { get; }

        public bool IsWelcomed { get; private set; }

        public bool HasWaitedEnough(long now) => IsWelcomed && now - welcomedAt >= Hold;

        public void Step(long now)
        {
            Session.Step(now);
            while (!IsWelcomed && cursor < Session.Inbox.Size)
            {
                IsWelcomed = HasWelcome(Session.Inbox.Next(ref cursor));
                welcomedAt = now;
            }
        }

        bool HasWelcome(ArraySegment<byte> packet)
        {
            var r = new Reader(packet);
            r.Require((PacketKind)r.U8() == PacketKind.Stream);
            r.Var();
            while (record.Read(ref r))
                if (record.Kind == RecordKind.Welcome) return true;
            return false;
        }
    }
}
