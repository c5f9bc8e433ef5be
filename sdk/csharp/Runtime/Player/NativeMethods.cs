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
            public uint DataSize, TimeoutMs, HoldReady, NoRedirect;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Event
        {
            public IntPtr Data, Name;
            public uint Size, Kind, Tick, Object, Index, Type, Scope, Owner, Player, Destroyed, Place;
            public float Radius, Sendrate;
            public uint TickIntervalUs, Reason;
        }

        [StructLayout(LayoutKind.Sequential)]
        public struct Stats
        {
            public uint RttMs, Resumes, Interrupted;
        }

        public sealed class Handle : SafeHandle
        {
            public Handle() : base(IntPtr.Zero, true) { }

            public override bool IsInvalid => handle == IntPtr.Zero;

            protected override bool ReleaseHandle()
            {
                CloseClient(handle);
                return true;
            }
        }

        [DllImport(Library, EntryPoint = "throng_client_dial", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Dial(byte[] address, ref Options options, out Handle client);

        [DllImport(Library, EntryPoint = "throng_client_poll", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.U1)]
        public static extern bool Poll(Handle client, out Event next);

        [DllImport(Library, EntryPoint = "throng_client_input", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Input(Handle client, byte[] name, ref byte payload, UIntPtr size);

        [DllImport(Library, EntryPoint = "throng_client_input_unreliable", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result InputUnreliable(Handle client, byte[] name, ref byte payload, UIntPtr size);

        [DllImport(Library, EntryPoint = "throng_client_flush", CallingConvention = CallingConvention.Cdecl)]
        public static extern void Flush(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_ready", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Ready(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_resync", CallingConvention = CallingConvention.Cdecl)]
        public static extern Result Resync(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_id", CallingConvention = CallingConvention.Cdecl)]
        public static extern uint Id(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_tick", CallingConvention = CallingConvention.Cdecl)]
        public static extern uint Tick(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_radius", CallingConvention = CallingConvention.Cdecl)]
        public static extern float Radius(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_on_own_port", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.U1)]
        public static extern bool OnOwnPort(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_get_stats", CallingConvention = CallingConvention.Cdecl)]
        public static extern void GetStats(Handle client, out Stats stats);

        [DllImport(Library, EntryPoint = "throng_client_in_sight", CallingConvention = CallingConvention.Cdecl)]
        [return: MarshalAs(UnmanagedType.U1)]
        public static extern bool InSight(Handle client, Position eye, Position target, float radius, [MarshalAs(UnmanagedType.U1)] bool wasInSight);

        [DllImport(Library, EntryPoint = "throng_client_leave", CallingConvention = CallingConvention.Cdecl)]
        public static extern void Leave(Handle client);

        [DllImport(Library, EntryPoint = "throng_client_close", CallingConvention = CallingConvention.Cdecl)]
        static extern void CloseClient(IntPtr client);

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
