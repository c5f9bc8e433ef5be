using System;
using System.Runtime.InteropServices;
using System.Text;

namespace Throng
{
    /// <summary>The declarations of throng/client.h.</summary>
    static class NativeMethods
    {
#if UNITY_IOS && !UNITY_EDITOR
        const string Library = "__Internal";
#else
        const string Library = "throng";
#endif

        public enum Result { Backlog = -10, NotConnected = -9, Address = -5, Limit = -3, TooLarge = -2, Argument = -1, Ok = 0 }

        [StructLayout(LayoutKind.Sequential)]
        public struct Options
        {
            public IntPtr Token, Data;
            public uint DataSize, TimeoutMs, Backlog, HoldReady;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Event
        {
            public IntPtr Data, Name;
            public uint Size, Kind, Tick, ObjectId, Type, Scope, Owner, Player, NameId, Reliable, Destroyed, Place, Reason;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Status
        {
            public uint Player, Tick;
            public float Radius, Sendrate;
            public uint RoundTripMs, Backlog, Redirected, Interrupted;
        }

        public sealed class Handle : SafeHandle
        {
            public Handle() : base(IntPtr.Zero, true) { }

            public override bool IsInvalid => handle == IntPtr.Zero;

            protected override bool ReleaseHandle()
            {
                Free(handle);
                return true;
            }
        }

        [DllImport(Library, EntryPoint = "throng_client_connect", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Connect(byte[] address, ref Options options, out Handle client);

        [DllImport(Library, EntryPoint = "throng_client_poll", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.U1)]
        public static extern bool Poll(Handle client, out Event next);

        [DllImport(Library, EntryPoint = "throng_client_input", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Input(Handle client, byte[] name, ref byte payload, UIntPtr size, [MarshalAs(UnmanagedType.U1)] bool reliable);

        [DllImport(Library, EntryPoint = "throng_client_flush", CallingConvention = CallingConvention.Cdecl)]
        public static extern void Flush(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_ready", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Ready(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_resync", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Resync(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_get_status", CallingConvention = CallingConvention.Cdecl)]
        public static extern void GetStatus(Handle client, out Status status);

        [DllImport(Library, EntryPoint = "throng_client_in_sight", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.U1)]
        public static extern bool InSight(Handle client, Position eye, Position target, float radius, [MarshalAs(UnmanagedType.U1)] bool wasInSight);

        [DllImport(Library, EntryPoint = "throng_client_leave", CallingConvention = CallingConvention.Cdecl)]
        public static extern void Leave(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_free", CallingConvention = CallingConvention.Cdecl)]
        static extern void Free(IntPtr client);

        [DllImport(Library, EntryPoint = "throng_result_text", CallingConvention = CallingConvention.Cdecl)]
        public static extern IntPtr ResultText(Result result);

        public static byte[] ToC(string text)
        {
            Limits.Require(text.IndexOf('\0') < 0, "text cannot hold a NUL");
            return Encoding.UTF8.GetBytes(text + "\0");
        }

        public static string FromC(IntPtr text)
        {
            int length = 0;
            while (Marshal.ReadByte(text, length) != 0) length++;
            var bytes = new byte[length];
            Marshal.Copy(text, bytes, 0, length);
            return Encoding.UTF8.GetString(bytes);
        }
    }
}
