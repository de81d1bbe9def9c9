// lwIP's raw TCP calls. Libraries that bundle AsyncTCP compile with them, and each is refused when it is made.
#pragma once
#include "lwip/def.h"
#include "refusal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef uint8_t u8_t;
typedef uint16_t u16_t;
typedef uint32_t u32_t;
typedef int8_t err_t;
enum {
  ERR_ARG = -16, ERR_CLSD, ERR_RST, ERR_ABRT, ERR_IF, ERR_CONN, ERR_ISCONN, ERR_ALREADY, ERR_USE,
  ERR_WOULDBLOCK, ERR_VAL, ERR_INPROGRESS, ERR_RTE, ERR_TIMEOUT, ERR_BUF, ERR_MEM, ERR_OK
};

enum { IPADDR_TYPE_V4 = 0, IPADDR_TYPE_V6 = 6, IPADDR_TYPE_ANY = 46 };
#define IPADDR_ANY ((u32_t)0)
typedef struct ip_addr {
  union {
    struct {
      u32_t addr;
    } ip4;
  } u_addr;
  u8_t type;
} ip_addr_t;

struct pbuf {
  struct pbuf *next;
  void *payload;
  u16_t tot_len, len;
};

struct tcp_pcb {
  ip_addr_t local_ip, remote_ip;
  int state;
  u16_t local_port, remote_port;
};

struct tcpip_api_call_data {
  err_t err;
};

typedef err_t (*tcp_accept_fn)(void *argument, struct tcp_pcb *pcb, err_t error);
typedef tcp_accept_fn tcp_connected_fn;
typedef err_t (*tcp_recv_fn)(void *argument, struct tcp_pcb *pcb, struct pbuf *data, err_t error);
typedef err_t (*tcp_sent_fn)(void *argument, struct tcp_pcb *pcb, u16_t size);
typedef err_t (*tcp_poll_fn)(void *argument, struct tcp_pcb *pcb);
typedef void (*tcp_err_fn)(void *argument, err_t error);
typedef void (*dns_found_callback)(const char *name, const ip_addr_t *address, void *argument);
typedef err_t (*tcpip_api_call_fn)(struct tcpip_api_call_data *call);

static inline struct tcp_pcb *tcp_new_ip_type(u8_t type) SIM_REFUSES
static inline struct tcp_pcb *tcp_listen_with_backlog(struct tcp_pcb *pcb, u8_t backlog) SIM_REFUSES
static inline err_t tcp_bind(struct tcp_pcb *pcb, const ip_addr_t *address, u16_t port) SIM_REFUSES
static inline err_t tcp_connect(struct tcp_pcb *pcb, const ip_addr_t *to, u16_t port, tcp_connected_fn then) SIM_REFUSES
static inline err_t tcp_write(struct tcp_pcb *pcb, const void *data, u16_t size, u8_t flags) SIM_REFUSES
static inline err_t tcp_output(struct tcp_pcb *pcb) SIM_REFUSES
static inline err_t tcp_close(struct tcp_pcb *pcb) SIM_REFUSES
static inline void tcp_abort(struct tcp_pcb *pcb) SIM_REFUSES
static inline void tcp_arg(struct tcp_pcb *pcb, void *argument) SIM_REFUSES
static inline void tcp_accept(struct tcp_pcb *pcb, tcp_accept_fn handler) SIM_REFUSES
static inline void tcp_recv(struct tcp_pcb *pcb, tcp_recv_fn handler) SIM_REFUSES
static inline void tcp_sent(struct tcp_pcb *pcb, tcp_sent_fn handler) SIM_REFUSES
static inline void tcp_err(struct tcp_pcb *pcb, tcp_err_fn handler) SIM_REFUSES
static inline void tcp_poll(struct tcp_pcb *pcb, tcp_poll_fn handler, u8_t interval) SIM_REFUSES
static inline void tcp_recved(struct tcp_pcb *pcb, u16_t size) SIM_REFUSES
static inline u16_t tcp_mss(struct tcp_pcb *pcb) SIM_REFUSES
static inline u16_t tcp_sndbuf(struct tcp_pcb *pcb) SIM_REFUSES
static inline void tcp_nagle_enable(struct tcp_pcb *pcb) SIM_REFUSES
static inline void tcp_nagle_disable(struct tcp_pcb *pcb) SIM_REFUSES
static inline bool tcp_nagle_disabled(struct tcp_pcb *pcb) SIM_REFUSES
static inline u8_t pbuf_free(struct pbuf *data) SIM_REFUSES
static inline err_t tcpip_api_call(tcpip_api_call_fn function, struct tcpip_api_call_data *call) SIM_REFUSES
static inline err_t dns_gethostbyname(const char *name, ip_addr_t *address, dns_found_callback then, void *argument)
    SIM_REFUSES

#ifdef __cplusplus
}
#endif
