using System;
using System.Linq;
using System.Text;
using static Throng.Tests.Vector;

namespace Throng.Tests
{
    /// <summary>Holds Noise, keys and tunnels to testdata/seal.txt, and fuzzes a tunnel from there.</summary>
    sealed class SealVectors
    {
        TunnelHandshake handshake;
        Tunnel tunnel;

        public static void Run(string[][] lines)
        {
            Check.Equal(lines.Select(words => words[0]).Distinct().Count(), 10, "kinds of line");
            var player = new SealVectors();
            foreach (string[] words in lines)
            {
                if (words[0] == "noise") CheckNoise(words.Skip(1).Select(Unhex).ToArray());
                else if (words[0] == "key") CheckKey(RelayKey.Parse(Encoding.UTF8.GetString(Unhex(words[1]))), words);
                else if (words[0] == "badkey") Check.Throws<ArgumentException>(() => RelayKey.Parse(Encoding.UTF8.GetString(Unhex(words[1]))));
                else if (words[0] == "weakkey") CheckWeak(words[1]);
                else player.Step(words);
            }
        }

        /// <summary>No changed datagram opens, and none harms the handshake or the tunnel.</summary>
        public static long Fuzz(string[][] lines, Fuzzer fuzzer)
        {
            string[][] steps = Cases(lines)[0];
            var player = new SealVectors();
            foreach (string[] words in steps.TakeWhile(words => words[0] != "seal")) player.Step(words);
            string[] genuine = steps.Where(words => words[0] == "open" || words[0] == "handshake").Select(words => words[1]).ToArray();
            long inputs = fuzzer.Run(() => fuzzer.Mutate(Unhex(fuzzer.Pick(genuine))), datagram =>
            {
                if (genuine.Contains(Check.Hex(datagram))) return false;
                Check.Equal(player.Open(datagram), "dropped");
                Check.True(player.Shake(datagram) != "open", "a changed Reply opened a tunnel");
                return datagram[0] == (byte)SealKind.Data;
            }, 10);
            foreach (string[] words in steps.Where(words => words[0] == "open")) player.Step(words);
            return inputs;
        }

        static void CheckKey(byte[] key, string[] words) => Check.Equal($"{Check.Hex(key)} {Check.Hex(RelayKey.Id(key))}", $"{words[2]} {words[3]}");

        static void CheckWeak(string key)
        {
            Check.Throws<ArgumentException>(() => RelayKey.Parse(key));
            Check.True(!new TunnelHandshake(Unhex(key), new byte[3], new byte[32]).TakeTurn(0), "a handshake starts under a weak key");
        }

        static void CheckNoise(byte[][] v)
        {
            var noise = new Noise(v[0], X25519.PublicKey(v[1]), v[2], v[4]);
            byte[] sendKey, receiveKey, up = v[8].Concat(new byte[16]).ToArray(), down = v[11];
            Check.Equal(Check.Hex(noise.FirstMessage), Check.Hex(v[5]));
            Check.Equal(Check.Hex(noise.Read(v[7], out sendKey, out receiveKey)), Check.Hex(v[6]));
            new ChaCha20Poly1305(sendKey).Seal(0, new byte[0], up);
            Check.Equal(Check.Hex(up), Check.Hex(v[9]));
            Check.True(new ChaCha20Poly1305(receiveKey).Open(0, new byte[0], down) && down.Take(down.Length - 16).SequenceEqual(v[10]), "the last message");
        }

        static string OrNone(ArraySegment<byte> bytes) => bytes.Count == 0 ? "-" : bytes.Hex();

        void Step(string[] words)
        {
            switch (words[0])
            {
                case "start":
                    var id = new byte[4];
                    LittleEndian.Put(id, 0, uint.Parse(words[3]));
                    handshake = new TunnelHandshake(Unhex(words[2]), id.Take(3).ToArray(), Unhex(words[4]));
                    break;
                case "request":
                    Check.Equal(Check.Hex(handshake.Request), words[1]);
                    break;
                case "handshake":
                    Check.Equal(Shake(Unhex(words[1])), words[2], words[1]);
                    break;
                case "seal":
                    tunnel.NextCounter = long.Parse(words[1]);
                    Check.Equal(OrNone(tunnel.Seal(Unhex(words[2]))), words[3]);
                    break;
                case "open":
                    Check.Equal(Open(Unhex(words[1])), words[2], words[1]);
                    break;
            }
        }

        string Shake(byte[] datagram)
        {
            SealKind? kind = handshake.Receive(datagram);
            if (kind == SealKind.Cookie) return "cookie";
            if (kind == SealKind.Refusal) return $"refusal={(int)handshake.Refusal}";
            Tunnel opened = kind == SealKind.Reply ? handshake.Open(datagram) : null;
            tunnel = opened ?? tunnel;
            return opened == null ? "dropped" : "open";
        }

        string Open(ArraySegment<byte> datagram) => tunnel.Open(ref datagram) ? OrNone(datagram) : "dropped";
    }
}
