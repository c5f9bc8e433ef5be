using System.Linq;
using System.Text;
using static Throng.Tests.Vector;

namespace Throng.Tests
{
    /// <summary>The RFCs' vectors. test/csharp compares the same primitives with Go's on random inputs.</summary>
    static class CryptoTests
    {
        // RFC 8439, section 2.8.2.
        public static void TheAeadMatchesItsRfcAndRefusesEveryChangedBit()
        {
            const string Plain = "Ladies and Gentlemen of the class of '99: If I could offer you only one tip for the future, sunscreen would be it.";
            const ulong Counter = 0x4746454443424140;
            var aead = new ChaCha20Poly1305(Count(0x80, 32), 7);
            byte[] associated = Unhex("50515253c0c1c2c3c4c5c6c7"), message = Encoding.ASCII.GetBytes(Plain).Concat(new byte[16]).ToArray();
            aead.Seal(Counter, associated, message);
            Check.Equal(Check.Hex(message.Take(16).ToArray()), "d31a8d34648e60db7b86afbc53ef7ec2");
            Check.Equal(Check.Hex(message.Skip(Plain.Length).ToArray()), "1ae10b594f09e26a7e902ecbd0600691");
            foreach (byte[] part in new[] { associated, message })
                for (int bit = 0; bit < 8 * part.Length; bit++)
                {
                    part[bit / 8] ^= (byte)(1 << bit % 8);
                    Check.True(!aead.Open(Counter, associated, message), "a changed message opens");
                    part[bit / 8] ^= (byte)(1 << bit % 8);
                }
            Check.True(!aead.Open(Counter + 1, associated, message) && !aead.Open(Counter, associated, new byte[15]), "a wrong nonce or size opens");
            Check.True(aead.Open(Counter, associated, message), "the message does not open");
            Check.Equal(Encoding.ASCII.GetString(message, 0, Plain.Length), Plain);
        }

        // RFC 8439, appendix A.3, vectors 5 to 11. Each word is a block, which ends in as many repeats of its last byte as it takes.
        public static void Poly1305CarriesAndReducesAtItsEdges()
        {
            const string Blocks = "e33594d7505e43b900 3394d7505e4379cd0100 00";
            string[][] vectors =
            {
                new[] { "0200 00", "ff", "0300" },
                new[] { "0200 ff", "0200", "0300" },
                new[] { "0100 00", "ff f0ff 1100", "0500" },
                new[] { "0100 00", "ff fbfe 01", "00" },
                new[] { "0200 00", "fdff", "faff" },
                new[] { "01000000000000000400 00", Blocks + " 0100", "14000000000000005500" },
                new[] { "01000000000000000400 00", Blocks, "1300" },
            };
            foreach (string[] v in vectors)
            {
                var mac = new Poly1305();
                var tag = new byte[16];
                mac.Start(Fill(v[0]));
                mac.AddPadded(Fill(v[1]));
                mac.Finish(tag, 0);
                Check.Equal(Check.Hex(tag), Check.Hex(Fill(v[2])), v[1]);
            }
        }

        // RFC 7748, sections 5.2 and 6.1.
        public static void X25519MatchesItsRfc()
        {
            Check.Equal(Check.Hex(X25519.Multiply(Unhex("a546e36bf0527c9d3b16154b82465edd62144c0ac1fc5a18506a2244ba449ac4"),
                Unhex("e6db6867583030db3594c1a424b15f7c726624ec26b3353b10a903a6d0ab1c4c"))), "c3da55379de9c6908e94ea4df28d084f32eccf03491c71f754b4075577a28552");
            Check.Equal(Check.Hex(X25519.Multiply(Unhex("4b66e9d4d1b4673c5ad22691957d6af5c11b6421e0ea01d42ca4169e7918ba0d"),
                Unhex("e5210f12786811d3f4b7959d0538ae2c31dbe7106fc03c3efc4cd549c715a493"))), "95cbde9476e8907d7aade45cb4b873f88b595a68799fa152e6f8f7647aac7957");
            byte[] alice = Unhex("77076d0a7318a57d3c16c17251b26645df4c2f87ebc0992ab177fba51db92c2a");
            byte[] bob = Unhex("5dab087e624a8a4b79e17f8b83800ee66f3bb1292618b6fd1c2f8b27ff88e0eb");
            Check.Equal(Check.Hex(X25519.Agree(alice, X25519.PublicKey(bob))), "4a5d9d5ba4ce2de1728e3bf480350f25e07e21c947d19e3376f09b3c1e161742");

            byte[] k = Fill("0900 00"), u = k;
            for (int i = 0; i < 1000; i++)
            {
                byte[] next = X25519.Multiply(k, u);
                u = k;
                k = next;
            }
            Check.Equal(Check.Hex(k), "684cf59ba83309552800ef566f2f4d3c1c3887c49360e3875f2eb94d99532c51");
        }

        // RFC 5869, appendices A.1 and A.3.
        public static void HkdfMatchesItsRfc()
        {
            byte[] secret = Enumerable.Repeat((byte)0x0b, 22).ToArray();
            Check.Equal(Check.Hex(Hkdf.Derive(Count(0, 13), secret, Count(0xf0, 10), 42)),
                "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865");
            Check.Equal(Check.Hex(Hkdf.Derive(new byte[0], secret, new byte[0], 42)),
                "8da4e775a563c18f715f802a063c5a31b8a11f5c5ee1879ec3454e5f3c738d2d9d201395faa4b61a96c8");
        }

        static byte[] Count(int from, int count) => Enumerable.Range(from, count).Select(n => (byte)n).ToArray();

        static byte[] Fill(string blocks) => blocks.Split(' ').Select(Unhex).SelectMany(b => b.Concat(Enumerable.Repeat(b.Last(), 16 - b.Length))).ToArray();
    }
}
