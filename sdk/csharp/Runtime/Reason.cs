using System.Text;

namespace Throng
{
    /// <summary>Why a player or a link ended. A newer relay may send values that are not listed.</summary>
    public enum Reason
    {
        Left, Kicked, Refused, Timeout, TooSlow, Full, Draining, NoCell,
        ProtocolError, Version, RateLimited, TooLarge, InputOverflow, AddressLimit, TokenMissing, TokenInvalid,
        TokenExpired, TokenReplayed, TokenWrongZone, TokenAlgorithm, TicketInvalid, TicketExpired, TicketReplayed, SessionUnknown,
        InternalError, Transferred, StreamGap, CellBusy, WrongSecret, Unreachable, RelayLost, JoinTimeout,
        Replaced, EncryptionRequired, WrongKey, Away,
    }

    public static class ReasonExtensions
    {
        /// <summary>The name that the relay's logs and metrics use, such as "too_slow".</summary>
        public static string Name(this Reason reason)
        {
            var name = new StringBuilder();
            foreach (char letter in reason.ToString())
            {
                if (char.IsUpper(letter) && name.Length > 0) name.Append('_');
                name.Append(char.ToLowerInvariant(letter));
            }
            return name.ToString();
        }
    }
}
