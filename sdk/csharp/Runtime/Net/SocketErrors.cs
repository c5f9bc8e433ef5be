using System.Net.Sockets;

namespace Throng
{
    static class SocketErrors
    {
        public static bool MustWait(SocketError error) =>
            error == SocketError.WouldBlock || error == SocketError.InProgress || error == SocketError.Interrupted;

        public static bool IsUnroutable(SocketError error) =>
            error == SocketError.NetworkUnreachable || error == SocketError.HostUnreachable || error == SocketError.AddressNotAvailable
            || error == SocketError.AddressFamilyNotSupported;

        public static string Describe(SocketError error) => new SocketException((int)error).Message;
    }
}
