// Joins a relay, waves when it sees its own avatar, prints what happens for five seconds, and leaves.
//
//     mono SamplePlayer.exe [127.0.0.1:4001]
using System;
using System.Threading;

namespace Throng.Samples
{
    sealed class SamplePlayer
    {
        const int FrameMs = 16, Frames = 5 * 1000 / FrameMs;

        static int Main(string[] args)
        {
            using (var client = new Client(args.Length > 0 ? args[0] : "127.0.0.1:4001"))
            {
                client.Rpcs.Register(new SamplePlayer());
                for (int frame = 0; ; frame++)
                {
                    ClientEvent next;
                    while (client.Poll(out next))
                    {
                        Handle(client, next);
                        if (next.Kind == ClientEventKind.Closed) return next.Reason == Reason.Left ? 0 : 1;
                    }
                    if (frame == Frames) client.Leave();
                    Thread.Sleep(FrameMs);
                }
            }
        }

        static void Handle(Client client, ClientEvent e)
        {
            switch (e.Kind)
            {
                case ClientEventKind.Joined:
                    Console.WriteLine($"joined as player {e.Player}");
                    break;
                case ClientEventKind.Enter:
                    Console.WriteLine($"object {e.Object} came into view");
                    if (e.Owner == client.Id) client.Input("Wave");
                    break;
                case ClientEventKind.Closed:
                    Console.WriteLine($"closed: {e.Reason.Name()} {e.Text}");
                    break;
            }
        }

        [Rpc("+Explode")]
        void Explode(RpcMessage call) => Console.WriteLine($"object {call.Object} explodes");
    }
}
